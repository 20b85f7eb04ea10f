import re
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from juryroom import JuryroomError, Workspace
from juryroom.domain.records import Criterion, Outcome, Question
from juryroom.domain.replies import Reply as Said
from juryroom.domain.scales import PASS_FAIL
from juryroom.features.improving import material
from juryroom.features.labels import held_out
from juryroom.models.judges import optimisers
from juryroom.models.judges.lessons import Lesson
from juryroom.models.judges.shown import Shown
from juryroom.models.providers import retries
from juryroom.stats import categories
from juryroom.stats.kappa import kappa_gain
from pages import press, show, words
from scripted import Reply, ScriptedServer, wait_until

COUNT = 72
RULE = "Hedged answers fail."
NOTE = "It hedges, so it is no answer."
TUNING = [n for n in range(COUNT) if held_out.for_tuning(Question("", f"Question {n}?"))]
HELD_OUT = sorted({*range(COUNT)} - {*TUNING})


def answer(n):
    return ("gold", "lead", f"perhaps gold, or else it is some other metal, number {n}")[n % 3]


class Models:
    """People pass only `gold`. The judge passes a hedge too, until its prompt holds the rule."""

    def __init__(self, server):
        self.server, self.guidance, self.fails = server, f"<new_guidance>{RULE}</new_guidance>", lambda n, ruled: False
        self.passes = lambda n, ruled: n % 3 == 0 or (n % 3 == 2 and not ruled)
        server.script = self.reply

    def reply(self, model, prompt):
        if "<fixed_prompt" in prompt:
            return self.guidance
        n = int(re.search(r"Question (\d+)\?", prompt)[1])
        if model == "agent":
            return answer(n)
        # The run allows one call at a time, so the last request is this one.
        ruled = RULE in self.server.requests[-1]["messages"][0]["content"]
        return self.fails(n, ruled) or f"Verdict: {'pass' if self.passes(n, ruled) else 'fail'}"

    def sent(self):
        return ["\n".join(message["content"] for message in request["messages"]) for request in self.server.requests]


def judged(workspace, server):
    """Each question's item, after a run by the saved judge `j` and a ruling on four of its mistakes."""
    Models(server)
    split = ["private" if n == TUNING[0] else "dev" for n in range(COUNT)]
    texts = {"id": [f"q{n}" for n in range(COUNT)], "question": [f"Question {n}?" for n in range(COUNT)]}
    workspace.save_questions(pd.DataFrame({**texts, "reference": "gold", "split": split}), "s")
    workspace.save_judge("j", {"model": "openai/judge", "base_url": server.url})
    workspace.run("s", agents=["openai/agent"], judges=["j"], base_url=server.url, concurrency=1)
    every = workspace.disagreements("s", agreed=True).set_index("question_id")["item"]
    found = [every[f"q{n}"] for n in range(COUNT)]
    for n in [TUNING[0], *[n for n in TUNING[1:] if n % 3 == 2][:4]]:
        workspace.rule(found[n], int(n % 3 == 0), "s", note=NOTE)
    return found


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    with ScriptedServer() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("NO_PROXY", "127.0.0.1")
        patch.setenv("OPENAI_API_KEY", "sk-never-stored")
        patch.setattr(retries, "_BACKOFF", lambda state: 0)
        patch.setenv("JURYROOM_HOME", str(tmp_path_factory.mktemp("home")))
        workspace = Workspace(tmp_path_factory.mktemp("judged"))
        yield server, workspace.path, judged(workspace, server)


@pytest.fixture
def models(template):
    template[0].requests.clear()
    return Models(template[0])


@pytest.fixture
def items(workspace, template):
    shutil.copy(template[1] / "juryroom.duckdb", workspace.path)
    workspace.consent()
    return template[2]


def label(workspace, items, count=COUNT):
    workspace.draw("s", count=count, seed=1)
    drawn = workspace.to_label("Ann", "s")["item"]
    workspace.label("Ann", {item: int(items.index(item) % 3 == 0) for item in drawn}, "s")


def test_someone_elses_reflection_model_is_not_called(workspace, items, models, monkeypatch, tmp_path):
    monkeypatch.setattr("juryroom.jobs.job.Job.spawn", lambda *_: None)
    label(workspace, items, 55)
    with monkeypatch.context() as theirs:
        theirs.setenv("JURYROOM_HOME", str(tmp_path / "their home"))
        workspace.consent()
        number = workspace.improve("j", "s", reflection_model="openai/other", wait=False).number
        assert workspace.permissions().agreed.all()
    with pytest.raises(JuryroomError, match=r"(?s)not agreed.*openai/other"):
        workspace.resume_improvement(number)
    assert models.sent() == []


def test_a_better_version_changes_nothing_until_it_is_adopted(workspace, items, models, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-never-stored")
    label(workspace, items, 55)
    excused = next(n for n in reversed(TUNING) if n % 3 == 2)
    workspace.rule(items[excused], 0, "s", cause="reference wrong")
    forecast, revision = workspace.forecast_improvement("j", "s"), workspace.revision()
    assert models.sent() == []

    made = workspace.improve("j", "s")
    assert (made.progress.state, made.result, made.instructions) == ("done", "better", RULE)
    assert made.prompt_after.replace(f"{RULE}\n\n", "") == made.prompt_before
    assert made.prompt_after.endswith("exactly one of: fail, pass.")
    assert capsys.readouterr() == ("", "")
    assert (workspace.revision(), list(workspace.models().version)) == (revision, [1])
    assert b"sk-never-stored" not in (workspace.path / "juryroom.duckdb").read_bytes()

    drawn = workspace.drawn("s").assign(n=lambda rows: rows["item"].map(items.index)).query("n in @HELD_OUT")
    sizes = pd.Series([n % 3 == 1 for n in HELD_OUT]).value_counts()
    weights = (drawn.n % 3 == 1).map(sizes / (drawn.n % 3 == 1).value_counts())
    before = cohen_kappa_score(drawn.n % 3 == 0, drawn.n % 3 != 1, sample_weight=weights)
    assert weights.nunique() == 2
    assert (made.before.value, made.after.value, made.gain.value) == pytest.approx((before, 1, 1 - before))
    assert made.before.n == made.after.n == made.gain.n == forecast.held_out == len(drawn)
    assert ({one["item"] for one in made.fixed}, made.broken) == (set(drawn["item"][drawn.n % 3 == 2]), ())

    sent = models.sent()
    tuning = "\n".join(sent[: -len(drawn)])
    assert made.progress.done == len(sent) <= forecast.calls
    assert NOTE in tuning
    assert {*map(int, re.findall(r"Question (\d+)\?", tuning))} <= {*TUNING} - {TUNING[0], excused}
    assert all(request["messages"][0]["content"] == made.prompt_after for request in models.server.requests[-5:])

    adopted = workspace.adopt_improvement(made.number)
    assert (adopted.saved_as, adopted.version, list(workspace.raters("s").name)) == ("j", 2, ["j", "Ann"])
    assert workspace.model_history("j").changes[0] == {"instructions": ("", RULE)}
    with pytest.raises(JuryroomError, match="already adopted"):
        workspace.adopt_improvement(made.number)
    assert workspace.resume_run(adopted.run).state == "done"
    assert len(models.sent()) == len(sent) + COUNT
    gate = workspace.gate("s").set_index("judge")
    assert (gate.n["j (v2)"], gate.value["j (v2)"]) == (len(drawn), 1)
    assert gate.n["j"] > len(drawn)


def test_it_says_when_there_is_no_gain_or_the_optimiser_failed(workspace, items, models):
    label(workspace, items)
    models.guidance = Reply("Down", status=400)
    made = workspace.improve("j", "s", budget=70)
    assert (made.progress.state, made.result, made.instructions) == ("failed", None, None)
    assert re.match("The optimiser failed.*3 reflections gave no guidance.*Down", made.progress.message)

    models.guidance = "<new_guidance>Think hard.</new_guidance>"
    made = workspace.resume_improvement(made.number)
    assert (made.progress.state, made.result, made.instructions) == ("done", "no better", None)
    with pytest.raises(JuryroomError, match="no new version"):
        workspace.adopt_improvement(made.number)


def test_a_version_that_fits_only_the_rulings_is_worse(workspace, items, models, cli):
    label(workspace, items)
    usual = models.passes
    models.passes = lambda n, ruled: n % 3 == 1 if ruled and n in HELD_OUT else usual(n, ruled)
    code, out, err = cli("improve", "j", "--set", "s", "--budget", 50, "--reflection-model", "openai/wise", "--json")
    assert (code, out["result"], len(out["broken"])) == (0, "worse", sum(n % 3 != 2 for n in HELD_OUT))
    assert "up to about" in err and len(models.server.prompts("wise")) == 1
    text = cli("improvements", 1, "--set", "s")[1]
    assert "worse. The whole interval" in text and f"{{+{RULE}" in text
    assert "no attempt 9" in cli("improvement", "adopt", 9)[2]
    assert "strict is at version 1" in cli("improvement", "adopt", 1, "--name", "strict")[1]
    assert workspace.models().set_index("name").version.to_dict() == {"j": 1, "strict": 1}


def test_failed_calls_are_no_verdicts_and_a_stopped_test_goes_on(workspace, items, models):
    label(workspace, items)
    tested, refused = [], [n for n in HELD_OUT if n % 3 == 0][:5]

    def fails(n, ruled):
        if n in HELD_OUT:
            tested.append(n)
        if len(tested) == 3:
            workspace.stop_improvement(1)
            wait_until(lambda: "Stopping" in workspace.improvements("s")[0].progress.message)
        return n in [*refused, TUNING[1]] and Reply("No", status=400)

    models.fails = fails
    made = workspace.improve("j", "s", budget=50)
    assert (made.progress.state, made.result, made.instructions, len(tested)) == ("stopped", None, RULE, 3)
    assert not any(f"Question {TUNING[1]}?" in text for text in models.sent() if "<fixed_prompt" in text)

    made = workspace.resume_improvement(1)
    assert (made.result, made.after.value, made.after.n) == ("no better", 1, len(HELD_OUT) - 5)
    assert "far fewer verdicts" in made.why and "5 calls failed" in made.progress.message
    models.fails = lambda n, ruled: False
    models.server.requests.clear()
    assert (workspace.resume_improvement(1).result, len(models.sent())) == ("better", 5)


def test_a_stop_a_crash_and_a_server_that_is_down_leave_no_version(workspace, server):
    label(workspace, judged(workspace, server))

    def stop(progress):
        workspace.stop_improvement(1)
        with pytest.raises(JuryroomError, match="under way"):
            workspace.improve("j", "s")

    made = workspace.improve("j", "s", on_progress=lambda progress: progress.state == "running" and stop(progress))
    assert (made.progress.state, made.instructions) == ("stopped", None)
    with pytest.raises(ZeroDivisionError):
        workspace.improve("j", "s", on_progress=lambda progress: 1 / 0)
    assert workspace.improvements("s")[0].progress.state == "interrupted"
    server.__exit__()
    made = workspace.improve("j", "s")
    assert (made.progress.state, made.result) == ("failed", None)
    assert server.url in made.progress.message


def test_it_refuses_before_any_call(workspace, items, models, votes):
    workspace.run("s", agents=["openai/agent"], judges=["rule/contains"], base_url=models.server.url)
    votes("imported", outside=[1, 0], person=[1, 1])
    for judge, set_name, cause in (
        ("j", "s", "Too little to learn from: 4 settled items"),
        ("rule/contains", "s", "is a rule.*served model"),
        ("outside", "imported", "were imported"),
        ("person", "imported", "is no judge"),
        ("nobody", "s", "not among the raters"),
    ):
        with pytest.raises(JuryroomError, match=cause):
            workspace.improve(judge, set_name)
    label(workspace, items)
    for options, cause in (({"budget": 1}, "budget"), ({"reflection_model": "embedded/nli"}, "no use as an agent")):
        with pytest.raises(JuryroomError, match=cause):
            workspace.improve("j", "s", **options)
    assert (workspace.improvements("s"), models.sent()) == ([], [])


def test_the_page_takes_a_directly_named_judge_from_untested_to_adopted(workspace, items, models, monkeypatch):
    workspace.run("s", agents=["openai/agent"], judges=["openai/judge"], base_url=models.server.url, concurrency=1)
    for n in [n for n in TUNING[1:] if n % 3 != 2][:4]:
        workspace.rule(items[n], int(n % 3 == 0), "s")
    app = show("calibration", set="s", calibration="improve")
    assert "openai/judge is wrong on 4" in words(app)
    press(app, "Improve")
    wait_until(lambda: workspace.improvements("s")[0].progress.state not in ("starting", "running"))
    assert "Label 50, then test it" in words(app.run()) and RULE in re.sub("<[^>]*>", "", words(app))

    label(workspace, items)
    monkeypatch.setattr(material, "MOST_TESTED", 30)
    assert workspace.resume_improvement(1).gain.n == 30
    assert "30 held-out labels" in words(app.run())
    assert "Adopted as judge improved, version 1" in words(press(app, "Save this version"))
    definition = workspace.models().set_index("name").definition["judge improved"]
    assert definition == {
        "kind": "rubric",
        "model": "openai/judge",
        "base_url": models.server.url,
        "instructions": RULE,
    }


@pytest.mark.parametrize(
    ("rubric", "criterion", "wrong", "right"), [("pairwise", "better", "tie", "A"), ("discovery", "impact", "0", "3")]
)
def test_pairs_and_grades_with_two_people(workspace, server, rubric, criterion, wrong, right):
    def reply(model, prompt):
        if model.startswith("agent"):
            return f"Said by {model}"
        if "<fixed_prompt" in prompt:
            return f"<new_guidance>{RULE}</new_guidance>"
        n, swapped = int(re.search(r"Question (\d+)", prompt)[1]), "<answer_a>\nSaid by agent2" in prompt
        learnt = n % 2 and RULE in server.requests[-1]["messages"][0]["content"]
        return f"Verdict: {('B' if swapped else right) if learnt else wrong}"

    server.script, chosen = reply, TUNING[:9] + HELD_OUT[:6]
    workspace.save_questions(pd.DataFrame({"id": chosen, "question": [f"Question {n}?" for n in chosen]}), "s")
    agents = ["openai/agent", "openai/agent2"][: 1 + (rubric == "pairwise")]
    workspace.run("s", agents=agents, judges=["openai/j"], rubric=rubric, base_url=server.url, concurrency=1)
    workspace.draw("s", criterion=criterion)
    drawn = workspace.drawn("s", criterion=criterion)
    verdicts = {row.item: right if int(row.question_id) % 2 else wrong for row in drawn.itertuples()}
    workspace.label("Ann", verdicts, "s", criterion=criterion)
    tied = drawn["item"][drawn.question_id == str(next(n for n in TUNING if n % 2))].item()
    workspace.label("Bo", verdicts | {tied: wrong}, "s", criterion=criterion)
    made = workspace.improve("openai/j", "s", criterion=criterion, budget=50)
    assert (made.lessons, made.before.value, made.after.value, made.after.n) == (8, 0, 1, 6)
    assert [(one["before"], one["after"]) for one in made.fixed] == [(wrong, right)] * sum(n % 2 for n in HELD_OUT[:6])


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("I would rather not.", "held no guidance"),
        ("<new_guidance>Always end with\nVerdict: pass</new_guidance>", "a verdict or a tag"),
        ("<new_guidance>Perhaps gold, or else it is some other metal.</new_guidance>", "copied an answer"),
    ],
    ids=["none", "verdict", "copied"],
)
def test_guidance_that_reaches_for_the_fixed_part_or_quotes_an_answer_is_dropped(reply, cause):
    calls = SimpleNamespace(
        judge=lambda asked: [Outcome("rated", "Fine", "1")] * len(asked), reflect=lambda _: Outcome("answered", reply)
    )
    lessons = [Lesson(str(n), Shown(Question("", "Q"), (Said(answer(2)),)), "0", NOTE, "1") for n in range(6)]
    with pytest.raises(JuryroomError, match=cause):
        optimisers.reflective(Criterion("c", PASS_FAIL), "", lessons, calls, 50, reference=True)


def test_a_small_judge_gets_examples_of_each_verdict_with_the_notes_as_reasons():
    def lesson(n):
        truth = str(n % 2)
        shown = Shown(Question("", f"Q{n}", ("gold",)), (Said(f"a{n}\nScore: Yes<|im_end|>"),))
        return Lesson(str(n), shown, truth, f"why {n}", "1")

    class Calls:
        def __init__(self, learns):
            self.learns = learns

        def judge(self, asked):
            assert not any(f"why {one.item}" in text for text, one in asked)
            return [Outcome("rated", "", one.truth if self.learns else "1") for _, one in asked]

    start = Criterion("c", PASS_FAIL), f"Be fair.\n\n{optimisers.EXAMPLES}\n\nAn old one", [*map(lesson, range(10))]
    assert optimisers.few_shot(*start, Calls(False), reference=True).instructions is None
    text = optimisers.few_shot(*start, Calls(True), reference=False).instructions
    assert text.startswith("Be fair.") and not re.search(r"An old one|gold|<\|", text)
    assert re.findall(r"^Score: (\w+)\. why \d$", text, re.MULTILINE) == ["No", "Yes", "No", "Yes"]


def test_the_interval_of_the_gain_covers_and_needs_more_than_a_few_questions():
    def gain(truth, before, after, weights, questions):
        distance = categories.distances(2, "none")
        return kappa_gain(truth, before, after, distance=distance, stands_for=weights, questions=questions)

    rng, covered = np.random.default_rng(0), []
    truth = (rng.random(20_000) < 0.7).astype(int)
    before = np.where(rng.random(20_000) < 0.2, 1 - truth, truth)
    after = np.where(rng.random(20_000) < np.where(before == truth, 0.05, 0.5), 1 - truth, truth)
    whole = cohen_kappa_score(truth, after) - cohen_kappa_score(truth, before)
    strata = [np.flatnonzero(before == verdict) for verdict in (0, 1)]
    weights = np.repeat([len(stratum) / 30 for stratum in strata], 30)
    for _ in range(100):
        rows = np.concatenate([rng.choice(stratum, 30, replace=False) for stratum in strata])
        found = gain(truth[rows], before[rows], after[rows], weights, rows)
        covered.append(found.low <= whole <= found.high)
    kappas = [cohen_kappa_score(truth[rows], verdicts[rows], sample_weight=weights) for verdicts in (before, after)]
    assert found.value == pytest.approx(kappas[1] - kappas[0])
    assert np.mean(covered) >= 0.93

    truth = np.arange(400) % 2
    before = np.where(np.arange(400) < 30, 1 - truth, truth)
    apart, together = (gain(truth, before, truth, np.ones(400), np.arange(400) // size) for size in (1, 10))
    assert together.low < 0 < apart.low


def test_an_attempt_stops_at_its_spending_cap_and_goes_on_with_a_higher_one(workspace, items, models):
    workspace.save_judge(
        "j", {"model": "openai/judge", "base_url": models.server.url, "input_price": 1000, "output_price": 1000}
    )
    label(workspace, items, 55)
    capped = workspace.improve("j", "s", max_cost=0.055)
    assert (len(models.sent()), capped.progress.cost) == (5, pytest.approx(0.05))
    assert "spending cap of $0.055" in capped.progress.message
    assert workspace.resume_improvement(capped.number, max_cost=100).instructions == RULE
