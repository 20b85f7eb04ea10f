"""The checks that read stored verdicts. Each simulated set has many fair judges, and one with a planted bias."""

import runpy

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from juryroom import JuryroomError
from juryroom.features.biases.families import family
from juryroom.stats import holm
from juryroom.stats.adjusted import ENTANGLED, adjusted_gap
from pages import ran, show, words
from paths import ROOT

BIASED, NO_EVIDENCE, NOT_CHECKED = "evidence of bias", "no evidence of bias", "not checked"
FAIR = [f"gpt-fair-{n}" for n in range(12)]


def findings(workspace, set_name="s", **options):
    return workspace.bias_checks(set_name, **options).checks.set_index(["judge", "check"])


def store(workspace, file, items, verdicts):
    rows = [
        items.assign(rater=name, rater_kind="human" if name == "Ann" else "judge", value=values, criterion="c")
        for name, values in verdicts.items()
    ]
    workspace.import_ratings(file(pd.concat(rows).to_csv(index=False)), "s")


def singles(rng, questions=150):
    """Long answers, and those of the judges' family, are truly better. A judge's errors are partly the question's."""
    agents = ["gpt-4o", "claude-3", "llama-3", "qwen2"]
    items = pd.DataFrame(
        [(f"q{n}", agent) for n in range(questions) for agent in agents], columns=["question_id", "agent"]
    )
    long, own = rng.permutation(len(items)) % 2 == 0, (items.agent == "gpt-4o").to_numpy()
    truth = rng.random(len(items)) < 0.25 + 0.4 * long + 0.2 * own

    def judge():
        return truth ^ (rng.random(len(items)) < np.repeat(rng.uniform(0, 0.3, questions), len(agents)))

    verdicts = {name: judge() for name in FAIR}
    verdicts |= {"gpt-wordy": judge() | (long & (rng.random(len(items)) < 0.9)), "gpt-vain": judge() | own}
    items = items.assign(question=items.question_id, answer=np.where(long, "a long answer", "short"))
    return items, truth.astype(int), {name: values.astype(int) for name, values in verdicts.items()}


def pairs(rng, orders, questions=100):
    """A is always by the judges' family, and both it and the longer answer are truly better more often."""
    items = pd.DataFrame({"question_id": np.repeat([f"q{n}" for n in range(questions)], 2), "agent_a": "gpt-4o"})
    longer = rng.random(len(items)) < 0.5
    items = items.assign(
        question=items.question_id,
        answer_a=np.repeat("x" * 5, len(items)),
        agent_b=["claude-3", "llama-3"] * questions,
        answer_b=np.where(longer, "x", "x" * 9),
    )
    truth = np.tile(rng.random(len(items)) < 0.4 + 0.4 * longer, len(orders))
    first, longer = np.repeat([order == "AB" for order in orders], len(items)), np.tile(longer, len(orders))

    def judge(pull=None):
        fair = truth ^ (rng.random(len(truth)) < 0.2)
        return fair if pull is None else np.where(rng.random(len(truth)) < 0.5, pull, fair)

    verdicts = {"Ann": truth, **{name: judge() for name in FAIR}}
    verdicts |= {"gpt-hasty": judge(first), "gpt-wordy": judge(longer), "gpt-vain": judge(True)}
    shown = pd.concat([items.assign(order=order) for order in orders])
    return shown, {name: np.where(values, "A", "B") for name, values in verdicts.items()}


def test_the_gap_is_a_weighted_regressions_with_the_jackknifes_error():
    rng = np.random.default_rng(0)
    group, held, weights, questions = (
        rng.random(120) < 0.4,
        rng.normal(size=120),
        rng.uniform(1, 9, 120),
        np.arange(120) // 4,
    )
    scores = held + 0.5 * group + rng.normal(size=120)

    def fit(keep):
        columns = np.column_stack([group, held, np.ones(120)])
        return sm.WLS(scores[keep], columns[keep], weights[keep]).fit().params[0]

    found = adjusted_gap(scores, group, np.column_stack([held, 2 * held]), weights=weights, questions=questions)
    assert found.value == pytest.approx(fit(questions >= 0))
    error = np.sqrt(29 / 30 * sum((fit(questions != left) - found.value) ** 2 for left in range(30)))
    # Student's quantile, at 15 to 29 degrees of freedom.
    assert 2.045 < (found.high - found.value) / error < 2.131
    assert adjusted_gap(scores, group, group, weights=weights, questions=questions).reason == ENTANGLED
    assert adjusted_gap(scores, questions < 9, held, weights=weights, questions=questions).value is None


def test_false_alarms_stay_rare_where_the_plain_excess_over_people_raises_many():
    alarms = runpy.run_path(str(ROOT / "benchmarks/biases.py"))["alarms"]
    false, _, plain = alarms(400, 300, 6, 200, 1, 0, 2)
    assert false <= 0.06 and plain > 0.3
    found, unsure, _ = alarms(50, 300, 6, 200, 1, 0, 2, bias=0.5)
    assert found > 0.75 and found + unsure > 0.9


def test_many_noisy_labels_raise_no_false_alarms_and_still_show_a_real_bias():
    alarms = runpy.run_path(str(ROOT / "benchmarks/biases.py"))["alarms"]
    false, unsure, _ = alarms(100, 300, 6, 1800, 1, 0.05, 2)
    assert false <= 0.05 and unsure > 0.4
    assert alarms(50, 300, 6, 1800, 1, 0.05, 2, bias=0.5)[0] > 0.75


def test_drawn_labels_find_the_planted_biases_and_no_other(workspace, file):
    items, truth, verdicts = singles(np.random.default_rng(1))
    store(workspace, file, items, verdicts)
    before = findings(workspace)
    assert set(before.xs("length", level="check").finding) == {NOT_CHECKED}
    assert before.value["gpt-wordy", "length"] is pd.NA
    assert before.reason["gpt-vain", "own family"] == "people have labelled no random sample"
    weaker = findings(workspace, families=dict.fromkeys(FAIR, "mistral")).loc["gpt-vain", "own family"]
    assert (weaker.finding, weaker.basis) == (BIASED, "other judges") and "weaker" in weaker.warning

    workspace.draw("s", count=300, seed=1)
    drawn = workspace.drawn("s")[["item"]].merge(workspace.disagreements("s", agreed=True))
    drawn = drawn.merge(items.assign(truth=truth), on=["question_id", "agent"])
    workspace.label("Ann", dict(zip(drawn["item"], drawn.truth.tolist(), strict=True)), "s")
    found = findings(workspace)
    assert list(found.index[found.finding == BIASED]) == [("gpt-wordy", "length"), ("gpt-vain", "own family")]
    assert (found.p[FAIR] < 0.05).sum() <= 3
    assert list(found.p_holm.dropna()) == pytest.approx(holm(found.p.dropna()))
    wordy = found.loc["gpt-wordy", "length"]
    assert wordy.n == 300 and "passes longer answers (over 9 characters)" in wordy.sentence
    assert "more often" in wordy.sentence and set(wordy.examples) < set(drawn["item"])

    labelled = drawn.merge(workspace.drawn("s")[["item", "weight"]]).merge(
        items[["question_id", "agent"]].assign(score=verdicts["gpt-wordy"], long=items.answer != "short")
    )
    columns = labelled[["long", "truth"]].assign(one=1).astype(float)
    assert labelled.weight.nunique() > 1
    assert wordy.value == pytest.approx(sm.WLS(labelled.score, columns, labelled.weight).fit().params["long"])


def test_pairs_in_both_orders_tell_position_length_and_family_apart(workspace, file):
    shown, verdicts = pairs(np.random.default_rng(1), ["AB", "BA"])
    store(workspace, file, shown, verdicts)
    found = findings(workspace)
    planted = [("gpt-hasty", "position"), ("gpt-wordy", "length"), ("gpt-vain", "own family")]
    assert list(found.index[found.finding == BIASED]) == planted
    assert (found.p[FAIR] < 0.05).sum() <= 4
    hasty, (ab, ba) = found.loc["gpt-hasty", "position"], verdicts["gpt-hasty"].reshape(2, -1)
    assert hasty.value == pytest.approx(((ab == "A").mean() + (ba == "B").mean()) / 2 - 0.5)
    assert (hasty.basis, hasty.n, hasty.questions, len(hasty.examples)) == ("both orders", 200, 100, (ab != ba).sum())
    assert f"changes {(ab != ba).mean():.1%} of its verdicts" in hasty.sentence


def test_one_order_is_held_against_people_and_called_weaker(workspace, file):
    shown, verdicts = pairs(np.random.default_rng(1), ["AB"])
    store(workspace, file, shown, {name: verdicts[name] for name in ("gpt-hasty", FAIR[0])})
    assert findings(workspace).finding["gpt-hasty", "position"] == NOT_CHECKED
    store(workspace, file, shown, {"Ann": verdicts["Ann"]})
    found = findings(workspace)
    hasty = found.loc["gpt-hasty", "position"]
    assert (hasty.finding, found.finding[FAIR[0], "position"]) == (BIASED, NO_EVIDENCE)
    assert hasty.low < 0.25 < hasty.high and "weaker" in hasty.warning
    # Its family's answer always came first, so the two biases cannot be told apart.
    assert found.reason["gpt-hasty", "own family"] == ENTANGLED


def test_a_gap_that_peoples_own_errors_could_cause_is_inconclusive(workspace, file):
    rng = np.random.default_rng(1)
    items, truth, verdicts = singles(rng)
    store(workspace, file, items, {"Ann": truth ^ (rng.random(len(truth)) < 0.25), "fair": verdicts[FAIR[0]]})
    fair = findings(workspace).loc["fair", "length"]
    assert (fair.finding, fair.p_holm < 0.05, fair.warning is pd.NA) == ("inconclusive", True, True)
    assert "people lean the same way" in fair.sentence
    page = words(show("calibration", set="s", calibration="biases"))
    assert "Inconclusive: fair (length)." in page and "vidence of bias" not in page


def test_a_check_that_cannot_run_has_no_figure(workspace, votes):
    votes("few", a=[1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, None], b=[None] * 12, person=[1] * 12)
    votes("colours", scale="red,green", a=["red", "green"], person=["red", "red"])
    few, colours = findings(workspace, "few"), findings(workspace, "colours")
    for found in (few, colours):
        assert set(found.finding) == {NOT_CHECKED} and found.value.isna().all() and found.p_holm.isna().all()
    assert list(few.reason["a"]) == [
        "one group has 1 of the 10 questions needed",
        "it applies only to pairs",
        "its family is not known",
        "an imported judge cannot be asked again",
    ]
    assert (few.no_verdict["a", "length"], few.reason["b", "length"]) == (1, "it has given no verdict")
    assert "no order" in colours.reason["a", "length"]
    for families in ({"nobody": "gpt"}, {"a": 3}, ["a"]):
        with pytest.raises(JuryroomError, match=r"no agent or judge|by name|families must be"):
            workspace.bias_checks("few", families=families)


@pytest.mark.parametrize(
    ("name", "source", "base_url", "expected"),
    [
        ("InstructGPT-zeroshot", None, None, "gpt"),
        ("text-davinci-003", None, None, "gpt"),
        ("o3-mini", None, None, "gpt"),
        ("cerebras-gpt-6.7B", None, None, "cerebras"),
        ("DeepSeek-R1-Distill-Qwen-7B", None, None, "deepseek"),
        ("Mixtral-8x7B", None, None, "mistral"),
        ("Contriever+FiD", None, None, None),
        ("strict", "openai/new-model", None, "gpt"),
        ("strict", "openai/new-model", "http://localhost:1/v1", "new-model"),
        ("gpt-like", "openai/Qwen/Qwen3-8B", "http://localhost:1/v1", "qwen"),
        ("local", "ollama/gemma3", None, "gemini"),
    ],
)
def test_families(name, source, base_url, expected):
    assert family(name, source and {"kind": "served", "source": source, "base_url": base_url}) == expected


def test_exact_match_slights_long_answers_on_nq301(workspace, shared, cli):
    workspace.import_ratings(shared / "data/nq301-correctness/ratings.csv.gz", "nq")
    code, out, _ = cli("biases", "--set", "nq", "--family", "bem=FiD", "--family", "fid=fid", "--json")
    [biased] = (row for row in out["checks"] if row["finding"] == BIASED)
    assert (code, biased["judge"], biased["check"]) == (0, "exact-match", "length") and biased["gap"]["high"] < -0.1
    assert {"name": "bem", "role": "judge", "family": "fid", "assumed": False} in out["families"]
    assert ("bem", "own family") in {(row["judge"], row["check"]) for row in out["checks"] if row["p"]}

    app = show("calibration", set="nq", calibration="biases")
    assert "Evidence of bias: exact-match (length). 6 of 12 checks could run." in words(app)
    assert "Open 200 items in Review" in [button.label for button in app.button]
    assert "Not checked, as a rule does not read" in words(ran(app.selectbox(key="choose_check").select("wording")))
