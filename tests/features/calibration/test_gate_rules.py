"""A judge gains nothing by dodging, and agreement among people covers them all."""

from itertools import permutations

import krippendorff
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from juryroom import JuryroomError
from juryroom.domain.records import Question
from juryroom.features.calibration.gate import remarks
from juryroom.features.improving.comparison import Compared, compare
from juryroom.features.labels import sample
from juryroom.features.labels.weighted import among_people
from juryroom.features.ratings import table as panel
from juryroom.files.ratings import guess_kind, settled_rank
from juryroom.models.judges.shown import Shown
from juryroom.stats import coincidences, stratified_kappa

pytestmark = pytest.mark.usefixtures("few_resamples")

FAILED = "failed"
TRUTH = (np.arange(400) % 2).tolist()
# The person's verdicts on 200 pairs. The judge agrees on the first 20, and on the rest picks whichever it saw first.
PREFERRED = ["A"] * 18 + ["B"] * 2 + ["A", "B"] * 90
FLIPS = [(one, one) for one in PREFERRED[:20]] + [("A", "B")] * 180


@pytest.fixture
def rate(workspace, file):
    """Imports each rater's verdicts. None is no rating, and a tuple has a pair's verdict in each order."""

    def load(set_name="s", arrange=lambda rows: rows, scale=None, agents=None, **raters):
        pairs, rows = any(verdict in ("A", "B") for own in raters.values() for verdict in own), []
        for rater, own in raters.items():
            who = {"rater": rater, "rater_kind": "judge" if rater.startswith("judge") else "human"}
            for i, verdict in enumerate(own):
                item = {"question_id": f"q{i}", "question": f"Question {i}?", "criterion": "c", **who}
                if pairs:
                    item |= {"agent_a": "x", "answer_a": f"x{i}", "agent_b": "y", "answer_b": f"y{i}"}
                else:
                    item |= {"agent": agents[i] if agents else "x", "answer": f"x{i}"}
                for order, value in zip(
                    ("AB", "BA"), verdict if isinstance(verdict, tuple) else [verdict], strict=False
                ):
                    if order == "BA":
                        item = item | {"agent_a": "y", "answer_a": f"y{i}", "agent_b": "x", "answer_b": f"x{i}"}
                        value = {"A": "B", "B": "A"}.get(value, value)
                    if value is not None:
                        rows.append(item | {"value": "" if value == FAILED else str(value)})
        workspace.import_ratings(file(arrange(pd.DataFrame(rows)).to_csv(index=False)), set_name, scale=scale)

    return load


@pytest.fixture
def people(workspace):
    return lambda name="s": among_people(sample.load(workspace._database, name, None, stale=True)[0])


def noisy(rng, truth, errors):
    return (np.asarray(truth) ^ (rng.random(len(truth)) < errors)).tolist()


def fleiss(*raters):
    return fleiss_kappa(aggregate_raters(np.array(raters).T)[0])


def test_each_order_of_a_pair_is_a_verdict_in_the_gate(workspace, rate):
    rate(judge=FLIPS, ann=PREFERRED)
    [row] = workspace.gate("s").itertuples()
    assert row.value == pytest.approx(cohen_kappa_score(np.ravel(FLIPS), np.repeat(PREFERRED, 2)))
    assert (row.value, row.n, row.status) == (pytest.approx(0.1, abs=0.01), 200, "not trusted")
    assert (row.no_verdict, remarks(row), workspace.spot_checks("s").value[0]) == (0, [], row.value)
    errors = workspace.judge_errors("judge", "s")
    assert len(errors) == 180 and errors.judge.str.contains(" or ").all()


def test_each_order_is_a_verdict_on_the_agreement_page(workspace, rate):
    rate(judge=FLIPS, ann=PREFERRED)
    said, truth = np.ravel(FLIPS), np.repeat(PREFERRED, 2)
    kappa, alpha = cohen_kappa_score(said, truth), krippendorff.alpha(1.0 * (np.array([said, truth]) == "A"))
    found, matrix = workspace.agreement("s"), workspace.confusion("s")
    [versus] = workspace.versus_people("s").raters.itertuples()
    assert [found.pairs.value[0], matrix.kappa.value] == pytest.approx([kappa] * 2)
    assert [found.alpha.value, versus.value, workspace.left_out("s").baseline.value] == pytest.approx([alpha] * 3)
    assert [found.raw.value, matrix.raw.value] == pytest.approx([0.55] * 2)
    assert {found.alpha.n, found.fleiss.n, found.pairs.n[0], matrix.kappa.n, versus.n, *matrix.errors.n} == {200}
    assert found.pairs.agree[0] == 110
    assert sorted(matrix.cells["count"])[-4:] == [45, 45, 47, 63]
    assert matrix.errors[["count", "value"]].to_numpy().tolist() == [[45, 0.225]] * 2
    assert not [note for note in found.notes + matrix.notes if "Left out" in note]
    lenient = workspace.leniency("s")
    assert lenient.raters.set_index("rater").loc["judge", ["rated", "value"]].tolist() == [200, pytest.approx(0)]
    assert sorted(lenient.counts["count"][lenient.counts.rater == "judge"])[-2:] == [92, 108]


def test_two_judges_that_follow_the_position_do_not_agree_for_it(workspace, rate):
    rate(**dict.fromkeys(["judge1", "judge2", "judge2 (repeat 2)"], FLIPS), ann=PREFERRED)
    found = workspace.agreement("s", statistic="raw")
    assert [*found.pairs.value, found.raw.value] == pytest.approx([0.55] * 7)
    # Asked again in the same order, it does say the same.
    steady = workspace.self_agreement("s").raw
    assert (steady.value[0], steady.n[0], steady.changed[0]) == (1, 200, 0)


def test_a_judge_that_flips_or_fails_cannot_take_a_persons_place(workspace, rate):
    silent = PREFERRED[:40] + [FAILED] * 160
    flips = [(one, one) for one in PREFERRED[:40]] + FLIPS[40:]
    rate(judge1=PREFERRED, judge2=flips, judge3=silent, ann=PREFERRED, bob=PREFERRED, cat=PREFERRED)
    found = workspace.alternative_test("s")
    assert list(found.judges.status) == ["passed", "not passed", "not passed"]
    assert list(found.judges.value) == pytest.approx([1, 0.6, 0.2])
    assert {*found.judges.n, *found.people.n} == {200}
    assert list(found.people["items"].map(len)) == [0] * 3 + [160] * 6


@pytest.mark.parametrize(("every", "status"), [(50, "trusted"), (5, "undecided"), (3, "not trusted")])
def test_giving_no_verdict_earns_the_status_of_giving_the_wrong_one(workspace, rate, every, status):
    wrong = [1 - one if i % every == 0 else one for i, one in enumerate(TRUTH)]
    rate(judge1=wrong, judge2=[FAILED if a != b else a for a, b in zip(wrong, TRUTH, strict=True)], ann=TRUTH)
    honest, dodger = workspace.gate("s").itertuples()
    assert (honest.status, dodger.status, dodger.value) == (status, status, 1)
    assert dodger.at_look == honest.at_look and honest.value == pytest.approx(cohen_kappa_score(wrong, TRUTH))
    assert f"as disagreements, kappa is {honest.value:.2f}" in dodger.why
    assert ("missing verdicts could sink it" in dodger.why) == (status != "trusted")


def test_missing_verdicts_are_weighed_as_the_draw_weighs_them(workspace, rate):
    rate(judge=[FAILED if i % 7 == 0 else one for i, one in enumerate(TRUTH)])
    workspace.draw("s", count=100, seed=1)
    drawn = workspace.drawn("s")
    numbers = drawn.question_id.str[1:].astype(int).to_numpy()
    workspace.label("Ann", dict(zip(drawn["item"], (numbers % 2).tolist(), strict=True)), "s")
    weights = workspace.drawn("s").weight
    expected = cohen_kappa_score(numbers % 2, (numbers % 2) ^ (numbers % 7 == 0), sample_weight=weights)
    assert weights.nunique() > 1 and workspace.gate("s").at_look[0].value == pytest.approx(expected)


def test_failing_in_one_order_is_half_a_missing_verdict(workspace, rate):
    rate(judge=[(one, FAILED) for one in PREFERRED], ann=PREFERRED)
    [row] = workspace.gate("s").itertuples()
    opposed = ["B" if one == "A" else "A" for one in PREFERRED]
    assert (row.value, row.no_verdict, row.status) == (1, 200, "not trusted")
    assert row.at_look.value == pytest.approx(cohen_kappa_score(PREFERRED + opposed, PREFERRED * 2))


def test_a_missing_score_lies_at_the_far_end_of_those_in_use(workspace, rate):
    truth = [20, 30, 60, 70] * 25
    rate(scale="0-100", judge=[FAILED] * 4 + truth[4:], ann=truth)
    steps = (np.array([[70, 70, 20, 20, *truth[4:]], truth]) - 20) // 5
    expected = cohen_kappa_score(*steps, labels=range(11), weights="quadratic")
    assert workspace.gate("s").at_look[0].value == pytest.approx(expected)


def test_leaving_the_hard_items_out_of_a_file_clears_no_judge(workspace, rate):
    def without(left_out):
        return [None if left_out(i) else one for i, one in enumerate(TRUTH)]

    judges = without(lambda i: i % 3 == 0), without(lambda i: i % 99 == 0), without(lambda i: i >= 200)
    rate(agents=["x"] * 200 + ["y"] * 200, ann=TRUTH, **{f"judge{i}": own for i, own in enumerate(judges)})
    gate = workspace.gate("s")
    assert list(gate.status) == ["undecided", "trusted", "trusted"]
    assert "no verdict on 134 items" in gate.why[0]


def test_a_judge_that_stops_giving_verdicts_has_drifted(workspace, rate):
    rate(judge=TRUTH[:200], ann=TRUTH[:200])
    rate(judge=TRUTH[:200] + [FAILED if i % 3 else one for i, one in enumerate(TRUTH[200:])], ann=TRUTH)
    checks = workspace.spot_checks("s")
    assert (list(checks.value), checks.drift[1]) == ([1, 1], True)


@pytest.fixture
def improved(workspace):
    """Tests a new version of the set's judge, which gives these verdicts, on all the labels."""

    def test(verdicts):
        [labels] = sample.load(workspace._database, "s", None)
        items, scale = labels.table.items, labels.table.criterion.scale
        calls = [
            {"item": item, "order": order, "value": None if value == FAILED else scale.read(str(value)), "text": ""}
            for item, key in zip(items["item"], items.question_id, strict=True)
            for own in [verdicts[int(key[1:])]]
            for order, value in (zip(("AB", "BA"), own, strict=True) if isinstance(own, tuple) else [("", own)])
        ]
        shown = dict.fromkeys(items["item"], Shown(Question("q", "Why?"), ()))
        column = labels.table.column("judge")
        return compare(Compared(labels, column, labels.design(), shown), calls)

    return test


def test_a_new_version_is_tested_on_each_order(rate, improved):
    before = [(one, one) for one in PREFERRED[:100]] + FLIPS[100:]
    rate(judge=before, ann=PREFERRED)
    old, new = (cohen_kappa_score(np.ravel(own), np.repeat(PREFERRED, 2)) for own in (before, FLIPS))
    worse, better = improved(FLIPS), improved([(one, one) for one in PREFERRED])
    assert [worse[name]["value"] for name in ("before", "after", "gain")] == pytest.approx([old, new, new - old])
    assert (worse["result"], worse["gain"]["n"], len(worse["broken"])) == ("worse", 200, 80)
    assert (better["result"], len(better["fixed"])) == ("better", 100)


def test_a_new_version_cannot_hide_what_it_breaks(rate, improved):
    rate(judge=[1 - one for one in TRUTH[:20]] + TRUTH[20:], ann=TRUTH)
    assert improved(TRUTH[:-2] + [FAILED] * 2)["result"] == "better"
    found = improved(TRUTH[:-20] + [FAILED] * 20)
    assert (found["result"], found["gain"]["low"] > 0) == ("no better", True) and "missing verdicts" in found["why"]


def test_five_people_all_count_in_any_order(workspace, rate, people):
    rng = np.random.default_rng(0)
    errors = {"ann": 0.02, "bob": 0.02, "cat": 0.5, "dan": 0.5, "eve": 0.5}
    labels = {name: noisy(rng, TRUTH, share) for name, share in errors.items()}
    orders = {
        "s": lambda rows: rows,
        "back": lambda rows: rows[::-1],
        "mixed": lambda rows: rows.sample(frac=1, random_state=0),
    }
    for name, arrange in orders.items():
        rate(name, arrange, **labels)
        assert workspace.overview(name).set_index("check").status["Agreement among people"] == "failed"
        found = people(name)
        assert [found.value, found.low, found.high] == pytest.approx(
            [fleiss(*labels.values()), people().low, people().high]
        )
    assert cohen_kappa_score(labels["ann"], labels["bob"]) > 0.85
    assert people().value == pytest.approx(workspace.agreement("s").alpha.value, abs=0.001)


def test_people_who_label_different_items_all_count(rate, people):
    rng = np.random.default_rng(1)
    truth = rng.integers(1, 6, 300)
    table = np.clip(truth + rng.integers(-1, 2, (5, 300)) * np.c_[[1, 1, 1, 2, 2]], 1, 5).astype(float)
    table[:2, 150:] = table[2:, :150] = np.nan
    rate(scale="1-5", **{f"p{i}": [None if np.isnan(x) else int(x) for x in row] for i, row in enumerate(table)})
    # Alpha differs from kappa only in taking chance from 749 other labels of the 750.
    alpha = krippendorff.alpha(table, level_of_measurement="interval")
    assert (1 - people().value, people().n, people().warning) == (pytest.approx((1 - alpha) * 750 / 749), 300, None)


@pytest.mark.parametrize("in_turns", [False, True])
def test_a_third_person_on_disputes_moves_nothing(rate, people, in_turns):
    rng = np.random.default_rng(2)
    first, second, third = (noisy(rng, TRUTH, 0.15) for _ in range(3))
    table = np.array([first, second, [c if a != b else None for a, b, c in zip(first, second, third, strict=True)]])
    if in_turns:
        table = rng.permuted(np.vstack([table, [None] * 400]), axis=0)
    rate(**{f"p{i}": list(row) for i, row in enumerate(table)})
    assert (people().value, people().n) == (pytest.approx(fleiss(first, second)), 400)
    assert "p2" in people().warning


def test_nq301_s_tie_breaker_and_settled_verdict_leave_the_two_annotators(workspace, shared, people):
    path = shared / "data/nq301-correctness/distinct-answers.csv"
    workspace.import_ratings(path, "s")
    rows = pd.read_csv(path)
    assert people().value == pytest.approx(fleiss(rows.annotator1, rows.annotator2.fillna(rows.annotator3)), abs=0.002)
    assert "annotator3 added" in people().warning


def test_people_on_random_items_are_not_taken_for_tie_breakers():
    rng, flagged = np.random.default_rng(3), 0
    for _ in range(200):
        places = np.where(rng.random((100, 5)) < 0.6, rng.integers(0, 5, (100, 5)), -1)
        places = places[(places >= 0).sum(axis=1) > 1]
        flagged += coincidences.called_in(places, np.zeros(len(places), dtype=int), graded=True).any()
    assert flagged <= 2


def test_peoples_labels_are_weighed_as_the_draw_weighs_them(workspace, rate, people):
    rng = np.random.default_rng(4)
    rate(judge1=TRUTH, judge2=[1 - one if i < 40 else one for i, one in enumerate(TRUTH)])
    workspace.draw("s", count=100, seed=1)
    drawn = workspace.drawn("s")
    numbers = drawn.question_id.str[1:].astype(int).to_numpy()
    labels = [noisy(rng, numbers % 2, np.where(numbers < 40, 0.5, 0.03)) for _ in range(3)]
    for name, own in zip(["Ann", "Bo", "Cy"], labels, strict=True):
        workspace.label(name, dict(zip(drawn["item"], own, strict=True)), "s")
    sides = np.hstack(list(permutations(labels, 2)))
    expected = cohen_kappa_score(*sides, sample_weight=np.tile(workspace.drawn("s").weight, 6))
    assert people().value == pytest.approx(expected) and expected > fleiss(*labels) + 0.03


@pytest.mark.parametrize("count", [2, 5])
def test_the_interval_among_people_covers(count):
    """People who each err on 15% of balanced items have a kappa of 0.49."""
    rng, covered, strata = np.random.default_rng(5), 0, np.zeros(60, dtype=int)
    for _ in range(300):
        labels = (rng.random((60, 1)) < 0.5) ^ (rng.random((60, count)) < 0.15)
        item, a, b, shares = coincidences.pairs(labels.astype(float), strata, np.ones(60))
        found = stratified_kappa(a, b, strata=strata[item], sizes={0: 60}, questions=item, shares=shares)
        covered += found.low <= 0.49 <= found.high
    assert covered / 300 >= 0.92


FIRST = [0] * 200 + [1] * 200
SECOND = [0] * 150 + [1] * 50 + [0] * 50 + [1] * 150
FINAL = [0] * 175 + [1] * 25 + [0] * 25 + [1] * 175


@pytest.mark.parametrize("name", ["human_final", "final", "Consensus", "adjudicated label", "majority-vote"])
def test_a_settled_verdict_is_a_ruling_and_no_person(workspace, rate, people, name):
    rate(**{name: FINAL}, annotator1=FIRST, annotator2=SECOND, judge=[1] * 400)
    assert people().value == workspace.gate("s").people[0].value == pytest.approx(0.5)
    found = workspace.agreement("s")
    assert name not in set(found.raters.rater) and found.settled == found.disputed
    assert workspace.disagreements("s").empty
    ruled = workspace.disagreements("s", agreed=True, settled=True).set_index("question_id").ruling
    assert [ruled[f"q{i}"] for i in range(400)] == list(map(str, FINAL))
    with pytest.raises(JuryroomError, match="settled verdict is a ruling"):
        workspace.confusion("s", truth=name)
    assert workspace.confusion("s", raters=[name, "judge"]).raw.value == 0.5


def test_a_ruling_made_here_wins_and_an_export_keeps_the_column(workspace, rate, people, tmp_path):
    def rulings(name, **scope):
        [found] = panel.load(workspace._database, panel.Scope(name, **scope))
        return found.rulings.tolist()

    rate(majority=FIRST, human_final=FINAL, annotator1=FIRST, annotator2=SECOND, judge=FIRST)
    item = workspace.disagreements("s", questions=["q0"], settled=True)["item"].item()
    workspace.rule(item, "pass", "s")
    assert rulings("s") == [1, *FINAL[1:]]
    assert np.isnan(rulings("s", raters=["judge"])[1:]).all()
    workspace.retract(item, "s")
    workspace.export_ratings(tmp_path / "out.csv", "s")
    workspace.import_ratings(tmp_path / "out.csv", "copy")
    assert rulings("s") == rulings("copy") == FINAL and people("copy") == people()


def test_a_settled_verdict_serves_as_the_label_where_nobody_else_gave_one(workspace, rate, people):
    rate(human_final=FINAL, judge=FINAL)
    alone = workspace.gate("s")
    items = workspace.disagreements("s", agreed=True).set_index("question_id")["item"]
    workspace.label("Ann", {items[f"q{i}"]: FINAL[i] for i in range(5)}, "s")
    for gate in (alone, workspace.gate("s")):
        assert gate[["status", "n", "seen_share"]].iloc[0].tolist() == ["trusted", 400, 0]
    assert people().value is None


def test_which_names_are_settled_verdicts():
    assert all(settled_rank(name) is not None for name in ("humanFinal", "Final score", "expert_consensus"))
    assert all(
        settled_rank(name) is None for name in ("annotator1_final", "ann_final", "llm_majority", "human", "Finaly")
    )
    assert guess_kind("human_majority") == guess_kind("majority", ["annotator1", "annotator2", "gpt-4"]) == "human"
    assert guess_kind("majority") == guess_kind("majority", ["annotator1", "annotator2", "gpt-4", "bem"]) == "judge"


def test_labelling_every_distinct_answer_is_the_last_look(workspace, file):
    rows = [f"Question {i}?,{agent},Answer {i},judge,{i % 2}" for i in range(70) for agent in "xyz"]
    workspace.import_ratings(file("\n".join(["question,agent,answer,rater,value", *rows])), "s")
    workspace.draw("s", count=210, seed=1)
    drawn = workspace.drawn("s")
    said = workspace.disagreements("s", agreed=True).set_index("item").verdicts
    workspace.label("Ann", {item: said[item]["judge"] for item in drawn["item"]}, "s")
    assert (len(drawn), workspace.gate("s").look[0]) == (70, 70)
