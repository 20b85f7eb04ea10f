"""Four things that hold for any ratings. Each seed makes other ones."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from pages import show

SEEDS = range(4)
FIGURES = ["value", "low", "high", "n", "basis", "missing", "rank", "best_rank", "worst_rank"]


def made_up(seed, scale):
    """Three agents and up to three judges on 60 questions. Answers are often the same, and verdicts missing."""
    rng, rows = np.random.default_rng(seed), []
    for i in range(60):
        verdicts = rng.choice([*scale, ""], (3, 3), p=[*[0.94 / len(scale)] * len(scale), 0.06])
        for agent, answer in zip("abc", rng.integers(0, 3, 3), strict=True):
            rows += [(i, agent, f"answer {i}.{answer}", f"j{j}", verdicts[answer, j]) for j in range(1 + seed % 3)]
    return rows


def scale_of(seed):
    return ("01", "pass/fail") if seed % 2 else ("12345", "1-5")


def board(workspace, name):
    return workspace.leaderboard(name).agents.set_index("agent")[FIGURES]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_rows_raters_and_agents_changes_nothing(workspace, given, seed):
    values, scale = scale_of(seed)
    rows = made_up(seed, values)
    rng = np.random.default_rng(seed)
    people = {(i, agent, answer, "person", rng.choice(list(values))) for i, agent, answer, *_ in rows[::4]}
    people = sorted({row[:2]: row for row in sorted(people)}.values()) if seed > 1 else []
    for name, order in (("s", np.arange(len(rows + people))), ("t", rng.permutation(len(rows + people)))):
        given([(rows + people)[place] for place in order], name, scale=scale, selection="random")

    pd.testing.assert_frame_equal(board(workspace, "s"), board(workspace, "t"), atol=1e-9)
    assert workspace.leaderboard("s").sentence == workspace.leaderboard("t").sentence


@pytest.mark.parametrize("seed", SEEDS)
def test_a_copy_of_an_agent_ties_with_it_whatever_is_ruled_or_labelled(workspace, given, items, label, seed):
    values, scale = scale_of(seed)
    rows, rng = made_up(seed, values), np.random.default_rng(seed)
    given(rows + [(i, "copy", *rest) for i, agent, *rest in rows if agent == "a"], scale=scale)
    known = items()
    own = known.index[known.agent == "a"][:25]
    for item in [*own, *known.index[known.agent == "copy"][:10]]:
        workspace.rule(item, values[-1] if item in own else values[0], "s")

    for labels in (0, 30):
        if labels:
            label(labels, lambda *_: rng.choice(list(values)), seed)
        gap, scores = workspace.compare("a", "copy", "s").difference, board(workspace, "s")
        assert gap.value == pytest.approx(0) and gap.p == 1
        assert list(scores.loc["a"]) == pytest.approx(list(scores.loc["copy"]))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "dodge", ["", "3 or 4", "The provider is down.", None], ids=["empty", "hedge", "outage", "unread"]
)
def test_dodging_a_wrong_answer_never_raises_the_lower_end(workspace, file, given, seed, dodge):
    rng = np.random.default_rng(seed)
    right = rng.random(40) < rng.uniform(0.3, 0.9)
    dodged = ~right & (rng.random(40) < rng.uniform(0.3, 1))
    for name, swapped in (("plain", np.zeros(40, dtype=bool)), ("dodging", dodged)):
        if dodge is None:
            worst = [5 if ok else 1 + i % 2 for i, ok in enumerate(right)]
            given(((i, "a", f"a {i}", "j", "" if swapped[i] else worst[i]) for i in range(40)), name, scale="1-5")
            continue
        status = ["failed" if one and dodge.startswith("The") else "answered" for one in swapped]
        rows = [f"Sum {i}?,7,{dodge if swapped[i] else 7 if right[i] else 3},{status[i]}" for i in range(40)]
        workspace.import_answers(file("\n".join(["question,reference,response,status", *rows])), name, agent="a")
        workspace.run(name, agents=["imported"], judges=["rule/numeric"])

    plain, dodging = (workspace.scores(name).iloc[0] for name in ("plain", "dodging"))

    assert dodging.agent_failures + dodging.missing == dodged.sum() > 0
    assert dodging.low <= plain.low + 1e-12


@pytest.mark.parametrize("labels", [0, 50])
def test_every_page_command_and_report_gives_the_same_figure(workspace, bots, label, cli, file, labels):
    workspace.run("s", agents=bots("honest", "crasher", "hedger"), judges=["rule/numeric"], limit=100)
    if labels:
        label(labels, lambda i, _: int(i % 25 < 19))
    score = workspace.scores("s").set_index("agent").loc["crasher"]
    assert score.basis == ("corrected" if labels else "judges")
    ways = workspace.corrected_scores("s")
    duel = workspace.compare("crasher", "honest", "s")
    frames = [
        workspace.leaderboard("s").agents,
        workspace.scores("s", by="formality"),
        workspace.scores("s", run=1),
        workspace.scores("s", agents=["crasher"]),
        workspace.formality("s").scores,
        ways[ways.way == ("corrected" if labels else "judges alone")],
    ]
    found = [tuple(frame.set_index("agent").loc["crasher", ["value", "low", "high"]]) for frame in frames]
    found.append((duel.a_score.value, duel.a_score.low, duel.a_score.high))
    [row] = (row["score"] for row in cli("scores", "--set", "s", "--json")[1] if row["agent"] == "crasher")
    found.append((row["value"], row["low"], row["high"]))
    assert found == [pytest.approx((score.value, score.low, score.high))] * len(found)

    out = io.BytesIO()
    out.name = "report.md"
    workspace.report(out, "s")
    charts = [json.dumps(show(page).get("plotly_chart")[0].proto.spec) for page in ("overview", "results")]
    for text in (out.getvalue().decode(), cli("scores", "--set", "s")[1], *charts):
        assert f"{score.value:.3f} ({score.low:.3f} to {score.high:.3f})" in text
