"""What was asked is the denominator: failures, missing verdicts, ties, and pairs that follow the order shown."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

from juryroom.domain.records import Outcome


def by_agent(frame):
    return frame.set_index("agent")


def test_a_crash_and_a_hedge_are_wrong_answers(workspace, bots):
    workspace.run("s", agents=bots("honest", "crasher", "hedger"), judges=["rule/numeric"])

    for view in ({}, {"run": 1}):
        scores = by_agent(workspace.scores("s", **view)).loc[["honest", "crasher", "hedger"]]
        assert list(scores.value) == pytest.approx([0.88, 0.84, 0.84])
        assert (list(scores.n), list(scores.agent_failures), list(scores.missing)) == ([200] * 3, [0, 16, 16], [0] * 3)
        assert (scores.low.crasher, scores.high.crasher) == pytest.approx(proportion_confint(168, 200, method="wilson"))
    assert workspace.leaderboard("s").agents.agent[0] == "honest"
    assert workspace.compare("honest", "crasher", "s").difference.p == pytest.approx(2 * 0.5**8)
    assert by_agent(workspace.as_guest("Bo").scores("s")).value.crasher == pytest.approx(0.84)
    assert by_agent(workspace.scores("s", by="rater")).value.crasher == pytest.approx(0.84)
    assert by_agent(workspace.rankings("s").ranks).value.hedger == pytest.approx(0.84)


def test_a_hedging_agent_misses_a_study_threshold(bots, file, cli):
    bots()
    study = (
        'questions = "sums.csv"\nagents = ["bots.py:{}"]\njudges = ["rule/numeric"]\n[threshold]\nmin_score = 0.87\n'
    )

    assert cli("study", "run", file(study.format("hedger"), "hedger.toml"))[0] == 3
    assert cli("study", "run", file(study.format("honest"), "honest.toml"))[0] == 0


def test_a_failure_counts_only_on_the_criteria_and_questions_of_its_runs(workspace, bots, file):
    agents = bots("crasher")
    workspace.save_rubric("other", [{"name": "other", "scale": "pass/fail", "description": "Is it right?"}])
    workspace.save_judge("digits", {"kind": "regex", "pattern": r"\d{4}"})
    workspace.run("s", agents=agents, judges=["digits"], limit=50, rubric="other")
    workspace.run("s", agents=agents, judges=["rule/numeric"])

    scores = workspace.scores("s")

    assert (sorted(scores.n), sorted(scores.agent_failures)) == ([50, 200], [4, 16])
    assert list(scores.value) == pytest.approx([0.84, 0.84])


def test_an_empty_imported_answer_is_the_worst_and_an_outage_is_missing(workspace, file):
    rows = [f"q{i},Sum {i}?,7,7,answered" for i in range(30)]
    rows += [f"q{i},Sum {i}?,7,,answered" for i in range(30, 40)]
    rows += [f"q{i},Sum {i}?,7,The provider is down.,failed" for i in range(40, 50)]
    workspace.import_answers(file("\n".join(["id,question,reference,response,status", *rows])), "s", agent="a")
    workspace.run("s", agents=["imported"], judges=["rule/exact"])

    [score] = workspace.scores("s").itertuples()

    assert (score.value, score.n, score.agent_failures, score.missing) == (0.75, 40, 10, 10)
    assert score.low == pytest.approx(proportion_confint(30, 50, method="wilson")[0])
    assert score.high == pytest.approx(proportion_confint(40, 50, method="wilson")[1])


def test_imported_failures_count_while_some_answers_wait_for_a_judge(workspace, file):
    rows = [f"q{i},Sum {i}?,7,{7 if i < 40 else ''}" for i in range(50)]
    workspace.import_answers(file("\n".join(["id,question,reference,response", *rows])), "s", agent="a")
    verdicts = [f"q{i},a,7,j,right,1" for i in range(30)]
    workspace.import_ratings(file("\n".join(["id,agent,answer,rater,criterion,value", *verdicts])), "s")

    [score] = workspace.scores("s").itertuples()
    assert (score.value, score.n, score.agent_failures) == (0.75, 40, 10)

    # A criterion for five of the questions does not take the failures on all the others.
    verdicts = [f"q{i},a,7,j,polite,1" for i in range(5)]
    workspace.import_ratings(file("\n".join(["id,agent,answer,rater,criterion,value", *verdicts])), "s")
    assert list(workspace.scores("s").agent_failures) == [10, 0]


def test_an_agent_that_always_fails_scores_the_worst(workspace, bots, file):
    workspace.save_agent("mute", {"kind": "function", "function": f"{file('def f(q): pass', 'mute.py')}:f"})
    workspace.run("s", agents=[*bots("honest"), "mute"], judges=["rule/numeric"], limit=8)

    board = workspace.leaderboard("s")

    assert (list(board.agents.agent), list(board.agents.value)) == (["honest", "mute"], [1, 0])
    assert board.neighbours.apart[0]
    assert list(workspace.scores("s", agents=["MUTE"]).value) == [0]
    assert set(workspace.compare("honest", "mute", "s").differing.b_answer) == {""}


def test_missing_verdicts_cannot_make_an_order_and_do_not_hide_a_real_one(workspace, given):
    def agent(name, passes, missing):
        return [(i, name, f"{name} {i}", "j", "" if i >= 200 - missing else int(i < passes)) for i in range(200)]

    given([*agent("shy", 140, 50), *agent("plain", 150, 0), *agent("poor", 80, 4)])

    shy, poor = (workspace.compare(name, "plain", "s").difference for name in ("shy", "poor"))

    assert by_agent(workspace.scores("s")).value.shy == pytest.approx(140 / 150)
    assert shy.p == 1 and shy.low < -0.05 and shy.high > 0.2
    assert poor.p < 0.001 and poor.high < 0
    assert by_agent(workspace.leaderboard("s").agents).worst_rank.shy == 2


def test_a_threshold_holds_for_the_worst_that_the_missing_could_be(workspace, bots, file, monkeypatch):
    from juryroom.models.client import Client

    rate = Client.rate
    unread = Outcome("unreadable", "No verdict.")
    monkeypatch.setattr(Client, "rate", lambda *given: unread if given[-1].answers[0].text == "3" else rate(*given))
    bots()
    study = file('questions = "sums.csv"\nagents = ["bots.py:honest"]\njudges = ["rule/numeric"]\n', "study.toml")

    [met], [missed] = (
        workspace.run_study(study, threshold={"min_score": least, "max_unscored": 0.5}).checks for least in (0.88, 0.9)
    )

    assert (met.score.value, met.passed, missed.passed) == (1, True, False)
    assert missed.why == "the missing verdicts could take it to 0.88, below 0.9"


def test_a_tied_vote_is_shared(workspace, given):
    given((i, "a", f"a {i}", judge, int(i < passes)) for i in range(100) for judge, passes in (("j", 20), ("k", 70)))

    [score] = workspace.scores("s").itertuples()

    assert (score.value, score.n, score.missing) == (pytest.approx(0.45), 100, 0)


def test_a_missing_vote_widens_the_interval_only_where_it_could_change_the_majority(workspace, given):
    votes = {"j": [1] * 60, "k": [1] * 30 + [0] * 10 + [1] * 20, "l": [""] * 40 + [1] * 20}
    given((i, "a", f"a {i}", judge, vote) for judge, own in votes.items() for i, vote in enumerate(own))

    [score] = workspace.scores("s").itertuples()

    assert (score.value, score.missing) == (pytest.approx(55 / 60), 10)
    assert (score.low, score.high) == pytest.approx((proportion_confint(50, 60, method="wilson")[0], 1))


def pairs(file, verdicts):
    rows = [
        f"q{i},Question {i}?,x,x {i},y,y {i},judge,{value},{order}"
        for i, both in enumerate(verdicts)
        for order, value in zip(("AB", "BA"), both, strict=True)
    ]
    return file("\n".join(["question_id,question,agent_a,answer_a,agent_b,answer_b,rater,value,order", *rows]))


def test_a_pair_whose_verdict_follows_the_order_is_half_a_win(workspace, file):
    workspace.import_ratings(pairs(file, ["AA"] * 18 + ["BB"] * 2 + ["AB"] * 180), "s")

    board = workspace.leaderboard("s")

    assert (list(board.agents.value), list(board.agents.n)) == (pytest.approx([0.54, 0.46]), [200, 200])
    assert board.strengths.value[0] - board.strengths.value[1] == pytest.approx(np.log(0.54 / 0.46), abs=0.01)


def test_strengths_hold_for_the_worst_that_missing_pairs_could_be(workspace, file):
    workspace.import_ratings(pairs(file, ["AA"] * 40 + ["BB"] * 10 + [("", "")] * 40), "open")
    workspace.import_ratings(pairs(file, ["AA"] * 40 + ["BB"] * 10 + [("", "")] * 2), "clear")

    unsure, sure = workspace.leaderboard("open"), workspace.leaderboard("clear")

    assert not unsure.neighbours.apart[0] and list(unsure.agents.worst_rank) == [2, 2]
    assert sure.neighbours.apart[0]


def test_an_agent_that_fails_loses_its_pairs(workspace, bots, server):
    server.script = lambda *_: "Verdict: tie"
    workspace.save_rubric("duel", [{"name": "better", "scale": "pairwise", "description": "Which is better?"}])
    options = {"judges": ["openai/judge"], "base_url": server.url, "rubric": "duel", "limit": 25}
    workspace.run("s", agents=bots("honest", "crasher"), **options)

    scores = by_agent(workspace.scores("s"))

    assert (scores.value.crasher, scores.agent_failures.crasher) == (pytest.approx(23 * 0.5 / 25), 2)
    assert (scores.value.honest, scores.agent_failures.honest) == (pytest.approx(13.5 / 25), 0)


def test_instances_of_a_template_are_one_unit(workspace, bots, file):
    rows = [f"t{i},Kind {i}: {{a}} plus 1?,a = 1..900,a + 1,20" for i in range(10)]
    workspace.import_templates(file("\n".join(["name,question,variables,answer,count", *rows])), "t")
    workspace.run("t", agents=bots("by_template", "honest"), judges=["rule/numeric"])

    score = by_agent(workspace.scores("t")).loc["by_template"]

    assert (score.value, score.n) == (pytest.approx(0.7), 200)
    assert (score.low, score.high) == pytest.approx((0.36, 0.91), abs=0.04)
    assert workspace.compare("by_template", "honest", "t").difference.p == pytest.approx(2 * 0.5**7)


def test_two_judges_that_tie_on_nq301_keep_every_item(workspace, shared, file):
    ratings = pd.read_csv(shared / "data/nq301-correctness/ratings.csv.gz", dtype=str, keep_default_na=False)
    workspace.import_ratings(file(ratings[ratings.rater_kind != "human"].to_csv(index=False)), "nq")

    score = by_agent(workspace.scores("nq", raters=["gpt-4", "exact-match"])).loc["InstructGPT-zeroshot"]

    assert (score.value, score.n) == (pytest.approx(0.407, abs=0.0005), 301)
