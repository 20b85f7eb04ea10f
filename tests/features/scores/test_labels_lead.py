"""Rulings cannot pick a winner, and a random sample of labels leads."""

import numpy as np
import pytest

from juryroom import JuryroomError


def test_a_ruling_covers_identical_answers(workspace, given, items):
    given((i, agent, f"same {i}", "j", int(i % 5 < 3)) for agent in ("mine", "yours") for i in range(200))
    known = items()
    for item in known.index[(known.agent == "mine") & (known.number % 5 == 4)][:30]:
        workspace.rule(item, "pass", "s")

    found = workspace.compare("mine", "yours", "s")

    assert (found.a_score.value, found.b_score.value, found.difference.p) == (0.75, 0.75, 1)


@pytest.mark.parametrize("text", ["answer {agent} {i}", "see the log", "Question {i}?"])
def test_rulings_on_one_agent_alone_make_no_order(workspace, given, items, text):
    passes = {"mine": lambda i: i % 5 < 3, "yours": lambda i: i % 5 > 1}
    given(
        (i, agent, text.format(agent=agent, i=i), "j", int(own(i))) for agent, own in passes.items() for i in range(200)
    )
    known = items()
    for item in known.index[(known.agent == "mine") & (known.number % 5 > 2)][:60]:
        workspace.rule(item, "pass", "s")

    found = workspace.compare("mine", "yours", "s")

    assert (found.a_score.value, found.b_score.value) == (0.9, 0.6)
    assert found.difference.p == 1 and found.difference.low < 0
    assert not workspace.leaderboard("s").neighbours.apart[0]
    assert list(workspace.leaderboard("s").agents.worst_rank) == [2, 2]


def test_a_real_gap_survives_rulings(workspace, given, items):
    given(
        (i, agent, f"{agent} {i}", "j", int(i < passes))
        for agent, passes in (("a", 150), ("b", 100))
        for i in range(200)
    )
    for item in items().index[::40]:
        workspace.rule(item, "pass", "s")

    assert workspace.leaderboard("s").sentence == "By these judges, every agent can be told apart from the next."


def favoured(seed):
    """A passes 0.60 and B 0.52. The judge is right on A nine times in ten, and passes a third of B's wrong answers."""
    rng = np.random.default_rng(seed)
    truth = {"A": rng.permutation(1000) < 600, "B": rng.permutation(1000) < 520}
    said = {"A": truth["A"] ^ (rng.random(1000) < 0.1), "B": truth["B"] | (rng.random(1000) < 1 / 3)}
    rows = [(i, agent, f"{agent} {i}", "j", int(own[i])) for agent, own in said.items() for i in range(1000)]
    return rows, lambda i, agent: int(truth[agent][i])


@pytest.mark.parametrize("seed", range(4))
def test_a_favoured_agent_is_never_first_with_confidence_once_people_have_labelled(workspace, given, label, seed):
    rows, truth = favoured(seed)
    given(rows)
    before = workspace.leaderboard("s")
    assert before.agents.agent[0] == "B" and before.sentence.startswith("By these judges, every agent")

    label(200, truth, seed)

    board = workspace.leaderboard("s")
    scores = board.agents.set_index("agent")
    assert set(scores.basis) == {"corrected"} and "By these judges" not in board.sentence
    assert scores.low.A < 0.6 < scores.high.A and scores.low.B < 0.52 < scores.high.B
    assert scores.worst_rank.B == 2
    gap = workspace.compare("A", "B", "s").difference
    assert gap.value == pytest.approx(scores.value.A - scores.value.B) and gap.low < 0.08 < gap.high


def test_a_trusted_judge_does_not_certify_an_agent_that_no_label_covers(workspace, given, label):
    given((i, "old", f"old {i}", "j", i % 2) for i in range(300))
    label(100, lambda i, _: i % 2)
    assert workspace.overview("s").set_index("check").status["Judge calibration"] == "passed"

    given((i, "new", f"new {i}", "j", 1) for i in range(300))

    assert workspace.gate("s").status[0] == "trusted"
    assert workspace.overview("s").set_index("check").status["Judge calibration"] == "not checked"
    assert dict(workspace.scores("s")[["agent", "basis"]].itertuples(index=False)) == {
        "old": "corrected",
        "new": "judges",
    }
    assert workspace.leaderboard("s").neighbours.empty
    assert workspace.compare("new", "old", "s").sentence.startswith("By these judges, new scores higher")


def test_a_label_serves_every_agent_that_gave_the_answer(workspace, given, label):
    given((i, agent, f"same {i}", "j", int(i % 4 > 0)) for agent in "abcdef" for i in range(60))

    asked = label(50, lambda i, _: int(i % 3 > 0))

    assert asked.number.is_unique and asked.agent.nunique() > 3
    assert set(workspace.scores("s").labels) == {50} and set(workspace.drawn("s").copies) == {6}
    assert workspace.drawn("s").weight.sum() == pytest.approx(360)
    assert len(label(50, lambda i, _: int(i % 3 > 0))) == 10
    scores = workspace.scores("s")
    assert (set(scores.basis), list(scores.value)) == ({"people"}, pytest.approx([2 / 3] * 6))


def test_an_answer_that_has_a_label_is_not_shown_again_for_a_later_agent(workspace, given, label):
    given((i, "a", f"same {i}", "j", i % 2) for i in range(80))
    first = label(50, lambda i, _: i % 2)
    given((i, "b", f"same {i}", "j", i % 2) for i in range(80))

    scores = workspace.scores("s")
    assert list(scores.basis) == ["corrected"] * 2 and scores.value[0] == scores.value[1]
    assert set(label(20, lambda i, _: i % 2).number).isdisjoint(first.number)


@pytest.mark.parametrize("text", ["(hidden)", "Question {i}?", "You are helpful. Question {i}?"])
def test_no_label_is_shared_through_a_placeholder(workspace, given, label, text):
    rng = np.random.default_rng(0)
    given((i, agent, text.format(i=i), "j", int(rng.random() < 0.7)) for agent in "abc" for i in range(100))

    label(60, lambda i, _: i % 2)

    assert set(workspace.drawn("s").copies) == {1} and workspace.scores("s").labels.sum() == 60


def test_answers_that_came_after_the_draw_are_missing_from_a_corrected_score(workspace, given, label):
    given((i, "a", f"a {i}", "j", i % 2) for i in range(300))
    label(100, lambda i, _: i % 2)
    [before] = workspace.scores("s").itertuples()
    given((i, "a", f"a {i}", "j", 1) for i in range(300, 400))

    [score] = workspace.scores("s").itertuples()

    assert (score.basis, score.missing) == ("corrected", 100)
    assert score.low == pytest.approx(0.75 * before.low, abs=0.02)
    assert score.high == pytest.approx(0.75 * before.high + 0.25, abs=0.02)


def test_a_corrected_score_counts_the_agents_failures(workspace, bots, label):
    workspace.run("s", agents=bots("crasher"), judges=["rule/numeric"])
    label(100, lambda i, _: int(i % 25 < 21))

    [score] = workspace.scores("s").itertuples()

    assert (score.basis, score.agent_failures, score.n) == ("corrected", 16, 200)
    assert score.value == pytest.approx(0.84, abs=0.015)


def test_fixing_the_references_that_labels_expose_raises_the_gate_as_far_as_it_raises_the_judge(workspace, file, label):
    """Ten agents, a quarter of the references wrong. A fix mends all ten items of its question."""
    rng, found, true = np.random.default_rng(0), [], []
    for seed in range(3):
        name, right, bad = f"s{seed}", rng.random((200, 10)) < 0.7, np.arange(200) % 4 == 0
        rows = [
            f"q{i},Sum {i}?,{1 if bad[i] else 500 + i},a{agent},"
            f"Agent {'x' * agent} says {500 + i if right[i, agent] else 2}"
            for i in range(200)
            for agent in range(10)
        ]
        workspace.import_answers(file("\n".join(["id,question,reference,agent,response", *rows])), name)
        options = {"agents": ["imported"], "judges": ["rule/numeric"]}
        workspace.run(name, **options)
        asked = label(200, lambda i, agent, right=right: int(right[i, int(agent[1:])]), seed, name)
        exposed = {
            row.number for row in asked.itertuples() if bad[row.number] and right[row.number, int(row.agent[1:])]
        }
        questions = workspace.questions(name).set_index("id", drop=False).loc[[f"q{i}" for i in exposed]]
        workspace.save_questions(questions.assign(references=[[str(500 + i)] for i in exposed]), name)
        workspace.run(name, **options)
        label(100, lambda i, agent, right=right: int(right[i, int(agent[1:])]), seed, name)
        bad[list(exposed)] = False
        judged = right & ~bad[:, None]
        chance = judged.mean() * right.mean() + (1 - judged.mean()) * (1 - right.mean())
        true.append(((judged == right).mean() - chance) / (1 - chance))
        found.append(workspace.gate(name).value[0])

    assert np.mean(true) > 0.8 and np.mean(found) == pytest.approx(np.mean(true), abs=0.04)


def test_the_forecast_of_labels_is_near_what_an_aim_takes_and_the_user_is_told_to_stop(workspace, given, label, cli):
    rows, truth = favoured(0)
    given(rows)
    assert workspace.aim("s") is None
    _, drawn, _ = cli("draw", "--set", "s", "--within", 0.08, "--count", 1, "--seed", 0, "--json")
    forecast = drawn["aim"]["more_labels"]
    assert drawn["aim"]["minutes"] == -(-forecast // 3) and not drawn["aim"]["stop"]

    reaches = []
    while not (progress := workspace.aim("s")).stop:
        label(50, truth)
        reaches.append(workspace.aim("s").reach)

    assert progress.reached and progress.reach <= 0.08 < reaches[-2] and "You can stop." in progress.sentence
    assert reaches[0] > 1.5 * reaches[-1] and 0.6 < progress.labels / forecast < 1.7


def test_an_aim_that_labels_cannot_reach_says_so(workspace, given):
    given(
        (i, agent, f"{agent} {i}", "j", int(i % 50 < passes))
        for agent, passes in (("a", 30), ("b", 29))
        for i in range(100)
    )

    for aim in ({"within": 0.05}, {"apart": ["A", "b"]}):
        found = workspace.aim("s", **aim)
        assert found.more_labels is None and "Labels alone will not do" in found.sentence and not found.stop
    assert workspace.aim("s", judge="j").more_labels == 50


@pytest.mark.parametrize(
    ("aim", "message"),
    [
        ({"within": 5}, "For 5 points, give 0.05"),
        ({"within": 0}, "above 0"),
        ({"apart": ["a", "nobody"]}, "No agent"),
        ({"apart": "ab"}, "two agents"),
        ({"judge": "nobody"}, "no judge"),
        ({"judge": "j", "within": 0.1}, "Choose one aim"),
    ],
)
def test_a_bad_aim_is_refused_and_not_stored(workspace, given, aim, message):
    given((i, agent, f"{agent} {i}", "j", i % 2) for agent in "ab" for i in range(20))

    with pytest.raises(JuryroomError, match=message):
        workspace.set_aim("s", **aim)

    assert workspace.aim("s") is None


def test_two_agents_that_differ_are_told_apart_and_the_user_is_told_to_stop(workspace, given, label):
    passes = {"a": 8, "b": 4}
    given((i, agent, f"{agent} {i}", "j", int(i % 10 < own)) for agent, own in passes.items() for i in range(400))
    workspace.set_aim("s", apart=("b", "a"))
    assert not workspace.aim("s").stop

    label(100, lambda i, agent: int(i % 10 < passes[agent]))

    found = workspace.aim("s")
    assert found.reached and "a is ahead, by 0.4" in found.sentence
