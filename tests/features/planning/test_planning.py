import shlex

import numpy as np
import pytest

from juryroom import JuryroomError

PAIRWISE = "question_id,question,agent_a,answer_a,agent_b,answer_b,criterion,rater,rater_kind,value"


pytestmark = pytest.mark.usefixtures("few_resamples")


@pytest.fixture
def pilot(workspace, file):
    """Import two agents' verdicts, one for each question, and measure them."""

    def load(a, b, scale, name="s"):
        lines = ["question_id,question,agent,answer,criterion,rater,rater_kind,value"]
        for agent, values in {"one": a, "two": b}.items():
            lines += [f"q{i},Q{i}?,{agent},A{i},c,judge,judge,{value}" for i, value in enumerate(values)]
        workspace.import_ratings(file("\n".join(lines)), name, scale=scale)
        return workspace.pilot("One", "two", name)

    return load


def test_power_needs_no_set(cli):
    cases = [
        ("--effect 0.1 --sd 0.2", 63, 64),
        ("--effect 0.05 --sd 0.2 --paired --correlation 0.51", 124, 126),
        ("--effect -0.05 --discordant 0.2", 626, 658),
        ("--effect 0.1 --rate 0.65", 329, None),
    ]
    for flags, n, exact in cases:
        code, found, _ = cli("power", *flags.split(), "--json")
        assert (code, found["n"], found["exact"]) == (0, n, exact)
        assert cli("power", *flags.split())[1].startswith(f"{exact or n} questions")


def test_what_is_left_out_is_found(cli):
    _, words, caution = cli("power", "--n", 626, "--effect", 0.05, "--discordant", 0.2)
    assert "with a chance of 77.9%" in words
    assert "optimistic" in caution
    found = cli("power", "--n", 100, "--sd", 1, "--power", 0.9, "--alpha", 0.01, "--json")[1]
    assert found["effect"] == pytest.approx((2.575829 + 1.281552) * np.sqrt(2 / 100))
    found = cli("power", "--n", 20, "--discordant", 0.1, "--json")[1]
    assert (found["effect"], "cannot reach" in found["reason"]) == (None, True)


def test_the_curve_passes_through_the_answer(cli):
    curve = cli("power", "--effect", 0.1, "--sd", 0.2, "--curve", "--json")[1]["curve"]
    assert min(row["n"] for row in curve if row["exact_power"] >= 0.8) == 64
    assert min(row["n"] for row in curve if row["exact_effect"] <= 0.1) == 64
    found = cli("labels-needed", "--width", 0.3, "--kappa", 0.6, "--shares", "0.1,0.9", "--curve", "--json")[1]
    assert {"n": found["n"], "width": 0.3} in found["curve"]
    assert found["n"] > 2 * cli("labels-needed", "--width", 0.3, "--kappa", 0.6, "--json")[1]["n"]


def test_a_refusal_says_what_to_give(cli):
    cases = [
        ("power --effect 0.05", "give one of sd"),
        ("power --sd 1", "Give an effect"),
        ("power --sd 1 --effect 1 --n 9 --power 0.8", "without a power"),
        ("power --effect nan --sd 1", "effect must be a finite number"),
        ("power --effect 0.05 --sd 0.2 --paired", "go together"),
        ("labels-needed --width 0.2 --kappa 0.7 --shares 80,20", "add up to 1"),
        ("labels-needed --width 0.2 --kappa 0.7 --shares even", "commas between"),
    ]
    for command, message in cases:
        code, out, err = cli(*command.split())
        assert (bool(code), out, message in err) == (True, "", True)


def test_a_pilot_of_scores_gives_the_spread_of_the_differences(pilot, workspace):
    a, b = np.array([1, 5, 2, 5, 1, 4, 3, 5]), np.array([3, 4, 3, 4, 2, 3, 3, 3])
    found = pilot([*a, 5], [*b, ""], "1-5")
    design = found.design()
    assert design["sd"] ** 2 == pytest.approx((a.var(ddof=1) + b.var(ddof=1)) / 2, rel=1e-5)
    assert 2 * design["sd"] ** 2 * (1 - design["correlation"]) == pytest.approx((a - b).var(ddof=1), rel=1e-5)
    assert workspace.power(effect=0.5, **design).n == np.ceil(2.801585**2 * (a - b).var(ddof=1) / 0.25)
    assert found.figures["sd"].n == 8
    assert found.figures["sd"].low < design["sd"] < found.figures["sd"].high
    assert "Left out: 1 question" in " ".join(found.notes)


def test_a_pilot_of_passes_prints_commands_that_run(pilot, cli):
    found = pilot([1, 1, 1, 0, 1], [1, 0, 1, 1, 0], "pass/fail")
    assert found.design() == {"paired": True, "discordant": 0.6}
    assert cli("pilot", "one", "two", "--set", "s", "--json")[1]["unpaired"] == {"paired": False, "rate": 0.8}
    printed = cli("pilot", "one", "two", "--set", "s")[1].replace("--effect D", "--effect 0.1").splitlines()[-2:]
    sizes = [cli(*shlex.split(line)[2:], "--json")[1]["n"] for line in printed]
    assert sizes == [469, 199]


def test_variants_count_as_one_question(workspace):
    name = workspace.load_demo()
    found = workspace.pilot(*workspace.filters(name)["agents"][:2], name)
    assert found.figures["sd"].n == len(workspace.questions(name))
    assert any("as many wordings and repeats" in note for note in found.notes)


def test_pairwise_verdicts_plan_a_paired_study(workspace, file):
    rows = [f"q{i},Q{i}?,one,A,two,B,c,judge,judge,{value}" for i, value in enumerate(["A", "B", "tie", "A"])]
    workspace.import_ratings(file("\n".join([PAIRWISE, *rows])), "s")
    found = workspace.pilot("one", "two", "s")
    assert workspace.power(effect=0.2, **found.design()).n == np.ceil(
        2.801585**2 * np.var([1, -1, 0, 1], ddof=1) / 0.04
    )
    with pytest.raises(JuryroomError, match="Plan a paired study"):
        found.design(paired=False)


def test_a_pilot_that_shows_no_spread_is_refused(pilot):
    cases = [
        ([1, 0, 1], [1, 0, 1], "pass/fail", True, "the very same questions"),
        ([1, 1, 1], [1, 0, 1], "pass/fail", False, "one passes every question"),
        ([0.1] * 3, [0.7] * 3, "numeric 0-1", True, "one and the same score"),
        ([0.3, 0.4, 0.8], [0.2, 0.3, 0.7], "numeric 0-1", True, "by the same amount"),
        ([1, 2, ""], ["", 2, 3], "1-5", True, "needs at least 2"),
        (["red", "blue"], ["red", "red"], "red,blue", True, "no order"),
    ]
    for a, b, scale, paired, message in cases:
        with pytest.raises(JuryroomError, match=message):
            pilot(a, b, scale, name=message).design(paired=paired)
