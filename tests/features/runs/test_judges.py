"""Saved judges, panels, repeats and pairs."""

import re
from itertools import cycle, permutations

import pandas as pd
import pytest

from juryroom import JuryroomError
from scripted import Reply, ScriptedServer, usual

AGENTS = ["openai/agent-gold", "openai/agent-lead", "openai/agent-tin"]


def by_name(model, prompt):
    """Each agent says its metal. `fair` prefers gold wherever it stands, and `first` whatever it sees first."""
    if model.startswith("agent"):
        return model.removeprefix("agent-")
    shown = re.findall(r"<answer_\w>\n(\w+)", prompt)
    return f"Verdict: {'A' if model == 'first' else 'AB'[shown.index('gold')] if 'gold' in shown else 'tie'}"


def test_a_judge_may_be_kept_from_the_reference(workspace, server, served, ask, run):
    ask(1)
    workspace.save_judge("blind", served("blind", reference=False, instructions="Trust yourself."))
    run(judges=["blind", "openai/kind"])
    assert ["gold" in server.prompts(model)[0] for model in ("blind", "kind")] == [False, True]
    assert [r["model"] for r in server.requests if "Trust yourself." in str(r["messages"])] == ["blind"]


@pytest.mark.parametrize("order", list(permutations(["harsh", "vague", "kind"])))
def test_a_tied_panel_goes_to_review(workspace, server, served, ask, run, order):
    server.script = lambda model, prompt: "hmm" if model == "vague" else usual(model, prompt)
    for name in order:
        workspace.save_judge(name, served(name))
    workspace.save_judge("jury", {"kind": "panel", "judges": order})
    ask(1)
    assert run(judges=["jury"]).judges == order
    assert list(workspace.scores("s")[["value", "n", "missing"]].iloc[0]) == [0.5, 1, 1]
    assert workspace.disagreements("s").verdicts[0] == {"harsh": "0", "vague": None, "kind": "1"}


def test_a_panel_needs_two_judges_and_holds_on_to_them(workspace, served):
    workspace.save_judge("one", served("kind"))
    with pytest.raises(JuryroomError, match="two different judges"):
        workspace.save_judge("jury", {"kind": "panel", "judges": ["one", "ONE"]})
    workspace.save_judge("jury", {"kind": "panel", "judges": ["one", "rule/exact"]})
    with pytest.raises(JuryroomError, match="sits on the panel jury"):
        workspace.archive_model("one")


def test_repeats_are_calls_of_their_own_and_share_one_vote(workspace, server, ask, run):
    moods = cycle(["Verdict: pass", "Verdict: pass", "Verdict: fail"])
    server.script = lambda model, prompt: next(moods) if model == "moody" else usual(model, prompt)
    ask(1)
    for _ in range(2):
        run(judges=["openai/moody", "rule/contains"], judge_repeats=3, judge_temperature=1, concurrency=1)
    assert [request["temperature"] for request in server.requests if request["model"] == "moody"] == [1] * 3
    assert sorted(workspace.disagreements("s").verdicts[0].values()) == ["0", "0", "1", "1"]
    # Two thirds of one vote against one and a third.
    assert workspace.scores("s").value[0] == 0


@pytest.mark.parametrize(
    ("definition", "answer", "passes"),
    [
        ({"kind": "exact"}, "About 100", 0),
        ({"kind": "contains"}, "About 100", 1),
        ({"kind": "numeric", "tolerance": "2%"}, "It is 101.5", 1),
        ({"kind": "numeric", "tolerance": "1"}, "It is 101.5", 0),
        ({"kind": "regex", "pattern": r"ANSWER: (\d+)"}, "Not 7. ANSWER: 100", 1),
    ],
)
def test_rules_take_their_settings(workspace, server, ask, run, definition, answer, passes):
    server.script = lambda *_: answer
    workspace.save_judge("mine", definition)
    ask(1, reference="100")
    run(judges=["mine"])
    assert (workspace.scores("s").value[0], list(workspace.raters("s").kind)) == (passes, ["rule"])


def test_pairs_are_asked_in_both_orders_and_a_flip_is_no_tie(workspace, server, ask, run):
    server.script = by_name
    ask(2)
    options = {"agents": AGENTS, "judges": ["openai/fair", "openai/first"], "rubric": "pairwise"}
    assert workspace.forecast("s", **options, base_url=server.url).calls == 30
    assert (run(**options).total, len(server.requests)) == (30, 30)
    shown = [tuple(re.findall(r"<answer_\w>\n(\w+)", prompt)) for prompt in server.prompts("fair")]
    assert sorted(shown) == sorted([*permutations(["gold", "lead", "tin"], 2)] * 2)
    scores = workspace.scores("s").set_index("agent")
    assert list(scores.value[AGENTS]) == [1, 0.25, 0.25]
    assert [verdicts["openai/first"] for verdicts in workspace.disagreements("s").verdicts] == [None] * 6


def test_another_agent_adds_only_its_own_pairs_whatever_the_order(server, ask, run):
    server.script = by_name
    ask(1)
    run(agents=AGENTS[:2], judges=["openai/fair"], rubric="pairwise")
    server.requests.clear()
    run(agents=AGENTS[::-1], judges=["openai/fair"], rubric="pairwise")
    assert sorted(request["model"] for request in server.requests) == ["agent-tin", *["fair"] * 4]


def test_a_failed_answer_leaves_its_pairs_for_later(server, ask, run):
    server.script = lambda model, prompt: "" if model == "agent-lead" else by_name(model, prompt)
    ask(2)
    options = {"agents": AGENTS, "judges": ["openai/fair"], "rubric": "pairwise"}
    partial = run(**options)
    assert (partial.done, partial.total, partial.failed) == (10, 18, 2)
    server.script = by_name
    assert (run(**options).done, len(server.prompts("fair"))) == (18, 12)


def test_a_judge_is_tried_with_the_prompts_that_a_run_would_send(workspace, server, served, ask, run):
    ask(5)
    unanswered = workspace.try_judge("rule/contains", "s")
    assert list(unanswered.verdict) == ["pass", "fail", "fail"]
    assert unanswered.source[0] == "made up: the reference"

    run(judges=["rule/contains"])
    before = workspace.raters("s")
    tried = workspace.try_judge(served("harsh"), "s")
    assert (list(tried.question), set(tried.verdict)) == (["Question 0?", "Question 2?", "Question 4?"], {"fail"})
    assert workspace.raters("s").equals(before)
    server.requests.clear()
    run(judges=["openai/harsh"])
    sent = [request["messages"] for request in server.requests]
    assert len(sent) == 5
    assert all(steps[0]["messages"] in sent for steps in tried.steps)


def test_imported_pairs_get_a_new_judge_on_the_same_items(workspace, server, run, tmp_path):
    row = {"question": "Q?", "agent_a": "b", "answer_a": "lead", "agent_b": "a", "answer_b": "gold"}
    pd.DataFrame([{**row, "criterion": "better", "rater": "human1", "value": "B"}]).to_csv(path := tmp_path / "p.csv")
    workspace.import_ratings(path, "s", rubric="pairwise")
    server.script = by_name
    run(agents=["imported/a", "imported/b"], judges=["openai/fair"], rubric="pairwise")
    assert list(workspace.disagreements("s", agreed=True).verdicts) == [{"human1": "B", "openai/fair": "B"}]


def test_going_back_to_an_earlier_judge_gives_it_the_vote(workspace, server, served, ask, run):
    ask(1)
    scores = []
    for model in ("kind", "harsh", "kind", "harsh"):
        workspace.save_judge("mine", served(model))
        run(judges=["mine"], judge_repeats=2)
        scores.append(workspace.scores("s").value.item())
    assert (scores, len(server.requests)) == ([1, 0, 1, 0], 5)


def test_one_model_on_two_servers_is_two_judges(workspace, server, ask, run):
    ask(1)
    with ScriptedServer() as other:
        other.script = lambda *_: "Verdict: fail"
        run(judges=["openai/kind", f"openai/kind@{other.url}"])
    assert workspace.scores("s").value.item() == 0.5


def test_importing_a_failed_call_takes_back_no_verdict(workspace, server, ask, run, tmp_path):
    server.script = lambda model, prompt: Reply("No", 400) if model == "kind" else usual(model, prompt)
    ask(1)
    run()
    workspace.export_ratings(tmp_path / "early.csv", "s")
    server.script = usual
    run()
    workspace.import_ratings(tmp_path / "early.csv", "s")
    assert workspace.scores("s").value.item() == 1
