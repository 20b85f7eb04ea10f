"""Trying a judge's new version on the answers that people have settled."""

import re

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from juryroom import JuryroomError
from juryroom.domain.records import Question
from juryroom.features.labels import held_out, sample
from juryroom.store import questions
from pages import press, show, words

COUNT = 60
TUNING = [n for n in range(COUNT) if held_out.for_tuning(Question("", f"Question {n}?"))]
PEOPLE, OLD, NEW = (lambda n: n % 2 == 0), (lambda n: n % 2 == 0 or n % 3 == 0), (lambda n: n % 2 == 0 and n % 10 != 0)
FIXED, BROKEN = [n for n in TUNING if n % 6 == 3], [n for n in TUNING if n % 10 == 0]


@pytest.fixture
def labelled(workspace, server, file):
    """People labelled every answer, and `j` rated them. Returns a function that runs a judge."""
    rows = [f"q{n},Question {n}?,gold,bot,Answer {n},correct,ann,human,{int(PEOPLE(n))}" for n in range(COUNT)]
    header = "question_id,question,reference,agent,answer,criterion,rater,rater_kind,value"
    workspace.import_ratings(file("\n".join([header, *rows])), "s")
    server.script = lambda _, prompt: f"Verdict: {(NEW if 'new' in prompt else OLD)(int(prompt.split()[-1]))}"
    workspace.save_judge("j", {"model": "openai/j", "base_url": server.url, "template": "old {answer}"})

    def run(judge="j"):
        return workspace.run("s", judges=[judge])

    run()
    server.requests.clear()
    return run


def numbers(items):
    return sorted(int(re.search(r"\d+", item["answer"])[0]) for item in items)


def unusable_for_the_gate(workspace):
    [found] = sample.load(workspace._database, "s", None)
    with questions.reading(workspace._database, "s") as (tables, set_id):
        used = held_out.used_in_tuning(tables, set_id, found.table)
    return dict(zip(found.table.raters.name, used.sum(axis=0), strict=True))


def test_a_trial_shows_what_changed_alters_no_score_and_is_paid_for_once(workspace, server, labelled, cli):
    scores = cli("scores", "--set", "s", "--json")
    workspace.save_judge("j", {"template": "new {answer}"})
    assert any("--labelled" in note for note in workspace.forecast("s", agents=["imported"], judges=["j"]).notes)
    assert (workspace.try_judge_version("j", "s", dry_run=True).calls, server.requests) == (len(TUNING), [])
    tried = workspace.try_judge_version("j", "s")
    assert (numbers(tried.fixed), numbers(tried.broken)) == (FIXED, BROKEN)
    before, after = (cohen_kappa_score([*map(PEOPLE, TUNING)], [*map(judge, TUNING)]) for judge in (OLD, NEW))
    assert (tried.before.value, tried.gain.value) == pytest.approx((before, after - before))
    assert tried.gain.low < tried.gain.value < tried.gain.high
    assert cli("scores", "--set", "s", "--json") == scores
    assert workspace.improvements("s") == []

    code, said, _ = cli("judge", "try", "j", "--set", "s", "--labelled")
    assert (code, len(server.requests)) == (0, len(TUNING))
    assert f"fixed {len(FIXED)} and broke {len(BROKEN)}" in said
    assert workspace.forecast("s", agents=["imported"], judges=["j"]).calls == COUNT - len(TUNING)
    assert (labelled().done, len(server.requests)) == (2 * COUNT, COUNT)
    assert unusable_for_the_gate(workspace) == {"ann": 0, "j": 0, "j (v2)": len(TUNING)}


def test_another_name_does_not_give_the_gate_the_trials_labels_back(workspace, server, labelled):
    definition = {"model": "openai/j", "base_url": server.url, "template": "new {answer}"}
    workspace.try_judge_version("draft", "s", definition=definition, against="j")
    workspace.save_judge("fresh", definition)
    labelled("fresh")
    assert (unusable_for_the_gate(workspace)["fresh"], len(server.requests)) == (len(TUNING), COUNT)


def test_a_lost_verdict_is_broken(workspace, labelled):
    def silent(answer):
        return None

    with pytest.raises(JuryroomError, match="--against"):
        workspace.try_judge_version(silent, "s")
    tried = workspace.try_judge_version(silent, "s", against="j")
    assert (tried.result, tried.fixed, len(tried.broken)) == ("untested", (), len(TUNING) - len(FIXED))
    assert {item["after"] for item in tried.broken} == {"no verdict"}


def test_the_form_tries_a_version_that_is_not_saved(workspace, labelled):
    app = show("models", set="s", judge="j", trial="labelled")
    app.session_state["view_models"] = "Judges"
    app.run()
    next(box for box in app.text_area if box.label == "Prompt").set_value("new {answer}").run()
    assert f"takes {len(TUNING)} calls" in words(app)
    assert f"fixed {len(FIXED)} and broke {len(BROKEN)}" in words(press(app, "Try on the labelled answers"))
    assert workspace.models().version.item() == 1


def test_rulings_on_pairs_give_counts_and_no_kappa(workspace):
    workspace.save_questions(pd.DataFrame({"question": [f"Question {n}?" for n in range(12)]}), "p")

    def version(wanted):
        def grade(answer_a, answer_b):
            return "A" if answer_a == wanted else "B"

        return grade

    workspace.run("p", agents=[lambda q: "gold", lambda q: "tin"], judges=[version("tin")], rubric="pairwise")
    for item in workspace.disagreements("p", agreed=True)["item"][:11]:
        workspace.rule(item, "A", "p")
    tried = workspace.try_judge_version(version("gold"), "p")
    assert (len(tried.fixed), tried.broken, tried.calls, tried.gain) == (tried.items, (), 2 * tried.items, None)
    assert "labelled at random" in tried.why


def test_a_template_and_a_function_are_gated_and_checked_for_bias(labelled, cli):
    def exact(answer):
        return PEOPLE(int(answer.split()[-1]))

    labelled(exact)
    kappas = {row["judge"]: row["kappa"]["value"] for row in cli("gate", "--set", "s", "--json")[1]}
    own = cohen_kappa_score([*map(PEOPLE, range(COUNT))], [*map(OLD, range(COUNT))])
    assert kappas == pytest.approx({"j": own, "exact": 1})
    code, said, _ = cli("biases", "--set", "s")
    assert (code, "exact" in said) == (0, True)
