import runpy
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from juryroom import JuryroomError
from paths import ROOT


def figure(frame, **labels):
    return frame.loc[(frame[list(labels)] == pd.Series(labels)).all(axis=1)].squeeze()


def test_the_figures_match_counting_by_hand(workspace, rated):
    rng, levels = np.random.default_rng(0), ["original", "formal", "casual"]
    given = {level: [rng.integers(1, 6, rng.integers(0, 4)).tolist() for _ in range(30)] for level in levels}
    given["original"] = [[], *(rng.integers(1, 6, rng.integers(3, 6)).tolist() for _ in range(29))]
    rated({("a", level): scores for level, scores in given.items()}, scale="1-5")
    found = workspace.formality("s")

    def flips(pairs):
        return np.mean([abs(x - y) >= 2 for x, y in pairs])

    both = [pair for pair in zip(given["original"], given["casual"], strict=True) if all(pair)]
    change = figure(found.differences, level="casual")
    assert (change.value, change.n) == (pytest.approx(np.mean([np.mean(c) - np.mean(o) for o, c in both])), len(both))
    between = np.mean([flips(product(*pair)) for pair in both])
    within = np.mean([np.mean([flips(combinations(side, 2)) for side in pair if len(side) > 1]) for pair in both])
    assert list(figure(found.flips, level="casual").value) == pytest.approx([between, within])
    assert figure(found.excess, level="casual").value == pytest.approx(between - within)

    asked = [[*filter(None, own)] for own in zip(*given.values(), strict=True) if own[0] and any(own[1:])]
    assert list(found.worst.value) == pytest.approx(
        [
            np.mean([np.mean(own[0]) for own in asked]),
            np.mean([np.mean([min(picks) for picks in product(*own)]) for own in asked]),
            np.mean([np.mean([min(picks) for picks in combinations(own[0], len(own))]) for own in asked]),
        ]
    )
    assert "Go by the paired difference" in found.notes[0]


def test_each_finding_has_its_sentence(cli, rated):
    half = [1] * 100 + [0] * 100
    wordings = {
        "falls": (half, [0] * 40 + half[40:]),
        "swaps": ([[x, x] for x in half[50:150]], [[1 - x] * 2 for x in half[50:150]]),
        "guesses": ([[1, 0]] * 20, [[0, 1]] * 20),
        "steady": (half, half),
        "unlucky": (half[90:110], [0] * 5 + half[95:110]),
        "plain": (half[90:110], []),
    }
    rated(
        {
            (agent, level): own
            for agent, two in wordings.items()
            for level, own in zip(["original", "casual"], two, strict=True)
        }
    )
    found = cli("formality", "--set", "s", "--json")[1]
    said = {row["agent"]: (row["finding"], row["sentence"]) for row in found["findings"]}
    for agent, (finding, words) in {
        "falls": ("score changes", "0.200 lower on casual wording"),
        "swaps": ("answers change", "100% flip between the original and casual wording, and 0% between identical"),
        "guesses": ("too few questions", "Too few questions to tell"),
        "steady": ("steady", "by more than 0.05"),
        "unlucky": ("too few questions", "Up to 25% flip, but without repeats that cannot be told from chance"),
        "plain": ("no variants", "has no question"),
    }.items():
        assert said[agent][0] == finding
        assert words in said[agent][1]
    assert [row["share"]["reason"] for row in found["flips"][:2]] == [
        None,
        "no wording was answered twice; run again with 2 repeats",
    ]
    assert said["falls"][1] in cli("formality", "--set", "s")[1]


def test_a_finding_must_hold_over_all_the_agents_in_view(workspace, rated):
    rated(
        {(agent, "original"): [1] * 30 for agent in "abc"}
        | {(agent, "casual"): [0] * n + [1] * (30 - n) for agent, n in zip("abc", [6, 1, 1], strict=True)}
    )
    assert workspace.formality("s").findings.finding[0] == "too few questions"
    assert list(workspace.formality("s", agents=["a"], formality=["casual"]).findings.finding) == ["score changes"]


def test_people_who_rated_only_the_originals_do_not_pass_for_an_effect(workspace, rated):
    rated({"a": [0] * 20, ("a", "casual"): [0] * 20, ("a", "original", "human"): [1] * 20})
    assert "which items people chose to settle" in workspace.formality("s").findings.sentence[0]
    rated({"a": [[0, 0]] * 20, ("a", "casual"): [[0, 0]] * 20, ("a", "original", "human"): [[1, 1]] * 20}, set_name="t")
    assert list(workspace.formality("t").excess.p) == [1]
    assert workspace.formality("s", raters=["judge"]).differences.value[0] == 0


def test_flips_show_the_answers_and_follow_a_ruling(cli, workspace, rated):
    rated({"a": [5, [5, 1], 2, 3, 4], ("a", "casual"): [4, [3, 1, 1], 5, "", 4]}, scale="1-5")
    found = cli("flips", "a", "--set", "s", "--json")[1]
    assert [(row["question_id"], row["share"], row["original_answer"], row["answer"]) for row in found["answers"]] == [
        ("q2", 1, "a on original q2 #1", "a on casual q2 #1"),
        ("q1", pytest.approx(4 / 6), "a on original q1 #1", "a on casual q1 #2"),
    ]
    assert (found["answers"][0]["original"], found["answers"][0]["variant"]) == ("Question 2?", "casual: Question 2?")
    assert [(cell["question_id"], cell["score"]) for cell in found["cells"] if cell["level"] == "casual"] == [
        ("q2", 5),
        ("q1", pytest.approx(5 / 3)),
        ("q0", 4),
        ("q4", 4),
        ("q3", None),
    ]
    workspace.rule(found["answers"][0]["item"], 2, "s")
    assert list(workspace.flips("a", "s", gap=1).answers.question_id) == ["q0", "q1"]
    assert "casual, score 1: " in cli("flips", "a", "--set", "s")[1]


def test_pairs_have_no_formality_figures(workspace, played):
    played({("a", "b"): "AB"})
    with pytest.raises(JuryroomError, match="needs a score for each answer"):
        workspace.formality("s")


def test_noise_alone_rarely_makes_a_finding():
    study = runpy.run_path(str(ROOT / "benchmarks/findings.py"))["wording"]
    rng = np.random.default_rng(0)
    assert sum(study(rng, questions=80, agents=5, repeats=2) for _ in range(12)) <= 1
    assert study(rng, questions=80, agents=5, repeats=2, drop=0.6)


@pytest.mark.parametrize(
    ("original", "casual", "finding"),
    [([90, 92, 91], [91, 91, 91], "too few questions"), ([100] * 80, [100] * 80, "steady")],
)
def test_steady_needs_enough_questions_to_have_met_a_rare_collapse(workspace, rated, original, casual, finding):
    rated({"a": original, ("a", "casual"): casual}, scale="0-100")
    assert workspace.formality("s").findings.finding.item() == finding
