"""Sets with more raters than a view can show one by one."""

import io
from itertools import combinations

import krippendorff
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from juryroom import JuryroomError, stats
from juryroom.features.agreement.measures import crossed
from juryroom.features.calibration import gate
from juryroom.features.ratings import table as panel
from juryroom.stats import coincidences, packing
from juryroom.store import members, questions
from pages import show, words

pytestmark = pytest.mark.usefixtures("few_resamples")


def crowd(rng, raters=300, items=150, values=4):
    """Items by raters, with three to five verdicts on each, and the same verdicts under five names."""
    wide, merged = np.full((items, raters), np.nan), np.full((items, 5), np.nan)
    for item, truth in enumerate(rng.integers(0, values, items)):
        count = rng.integers(3, 6)
        said = np.where(rng.random(count) < 0.8, truth, rng.integers(0, values, count))
        wide[item, rng.choice(raters, count, replace=False)] = merged[item, :count] = said
    return wide, merged


def store(workspace, name, **tables):
    """Each table is items by raters, and two agents take turns. `human` holds the people."""
    rows = [
        (f"q{i // 2}", f"Question {i // 2}?", "ab"[i % 2], f"Answer {i}", "c", f"{kind}{r}", kind, int(table[i, r]))
        for kind, table in tables.items()
        for i, r in zip(*np.nonzero(~np.isnan(table)), strict=True)
    ]
    columns = ["question_id", "question", "agent", "answer", "criterion", "rater", "rater_kind", "value"]
    source = io.BytesIO(pd.DataFrame(rows, columns=columns).to_csv(index=False).encode())
    source.name = "ratings.csv"
    workspace.import_ratings(source, name)


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
def test_alpha_is_the_librarys_for_a_crowd_and_for_many_judges(level):
    rng = np.random.default_rng(1)
    wide, merged = crowd(rng)
    assert stats.krippendorff_alpha(wide.T, level=level) == stats.krippendorff_alpha(merged.T, level=level)
    wide[:3] = rng.integers(0, 4, (3, 300))
    dense = np.where(rng.random((40, 70)) < 0.6, rng.integers(0, 5, (40, 1)), rng.integers(0, 5, (40, 70))) * 1.0
    dense[rng.random(dense.shape) < 0.1] = np.nan
    for table in (wide, dense):
        expected = krippendorff.alpha(table.T, level_of_measurement=level)
        assert stats.krippendorff_alpha(table.T, level=level).value == pytest.approx(expected)


def test_sums_over_pairs_of_raters_are_those_of_every_pair():
    rng = np.random.default_rng(2)
    table = np.where(rng.random((20, 60)) < 0.9, rng.integers(0, 4, (20, 60)), np.nan)
    table[:5, 4:] = np.nan
    gaps = np.array([np.abs(a - b) for a, b in combinations(table.T, 2)])
    for ordered, each in ((True, gaps), (False, np.sign(gaps))):
        total, pairs = packing.gaps(table, ordered=ordered)
        assert total == pytest.approx(np.nansum(each, axis=0))
        assert (pairs == (~np.isnan(gaps)).sum(axis=0)).all()
    same = 1 - np.nanmean(np.sign(gaps), axis=0)
    assert stats.raw_agreement(table.T).value == pytest.approx(same.mean())
    item, first, second, shares = coincidences.pairs(table, np.zeros(20, dtype=int), np.ones(20))
    assert np.bincount(item, shares * (first == second)) / np.bincount(item, shares) == pytest.approx(same)


def test_each_order_of_one_of_many_judges_meets_each_order_of_another():
    rng = np.random.default_rng(3)
    table = np.repeat(rng.integers(0, 2, (6, 60, 1)) * 1.0, 2, axis=2)
    table[rng.random((6, 60)) < 0.1] = [1, 0]
    tables, means = crossed(table), table.mean(axis=2)
    assert len(tables) <= 16
    for a, b in combinations(range(60), 2):
        assert ((tables[:, :, a] * tables[:, :, b]).mean(axis=0) == means[:, a] * means[:, b]).all()


def test_a_crowd_gives_the_figures_of_the_same_labels_under_five_names(workspace):
    rng = np.random.default_rng(4)
    wide, merged = crowd(rng, raters=90, items=80, values=2)
    judges = np.where(rng.random((80, 1)) < 0.9, merged[:, :1], 1 - merged[:, :1])
    store(workspace, "few", judge=judges, human=merged)
    store(workspace, "s", judge=judges, human=wide)

    few, many = workspace.agreement("few"), workspace.agreement("s")
    assert (many.alpha, many.raw) == (few.alpha, few.raw)
    assert len(many.raters) == 12 and "judge0" in set(many.raters.rater)
    assert "Shown one by one: 12 of the" in many.notes[0] and len(many.notes) < 4
    figure = ["value", "low", "high", "n"]
    assert workspace.scores("s")[figure].equals(workspace.scores("few")[figure])
    assert workspace.gate("s")[[*figure, "people"]].equals(workspace.gate("few")[[*figure, "people"]])
    queues = [workspace.disagreements(name) for name in ("s", "few")]
    assert queues[0][["answer", "disagreement"]].equals(queues[1][["answer", "disagreement"]])
    item = int(queues[0].answer[0].split()[1])
    said = {f"human{r}": f"{wide[item, r]:g}" for r in np.flatnonzero(~np.isnan(wide[item]))}
    assert queues[0].verdicts[0] == said | {"judge0": f"{judges[item, 0]:g}"}
    assert workspace.confusion("s").kappa == workspace.confusion("few").kappa
    assert workspace.versus_people("s").baseline == workspace.versus_people("few").baseline
    assert workspace.queues("s").set_index("queue")["items"]["likeliest-wrong"] == len(queues[0])
    for found in (workspace.leniency("s"), workspace.left_out("s"), workspace.alternative_test("s")):
        assert "Shown one by one: 12 of the" in found.notes[0]
    with pytest.raises(JuryroomError, match=r"too many to score one by one. Choose up to 50"):
        workspace.scores("s", by="rater")
    assert "under half of the items" in words(show("agreement", set="s", figure="people"))


def test_pages_test_only_the_newest_of_many_versions(workspace, monkeypatch, cli):
    rng = np.random.default_rng(5)
    truth = rng.integers(0, 2, (120, 1)) * 1.0
    judges = np.where(rng.random((120, 54)) < [*[0.9] * 53, 0.5], truth, 1 - truth)
    store(workspace, "s", judge=judges, human=truth)
    with workspace._database.write() as tables:
        # The first 53 are versions of one judge.
        for rater in members.every(tables, "raters", questions.find_set(tables, "s")):
            if rater["name"] not in ("judge53", "human0"):
                tables.rows("UPDATE raters SET key = 'judge0' WHERE id = $id", id=rater["id"])
    tested, report = [], gate.JudgeTest.report
    monkeypatch.setattr(gate.JudgeTest, "report", lambda test, *rest: tested.append(test.column) or report(test, *rest))

    why = workspace.panel("s").set_index("judge").why
    assert (why["judge52"], why["judge53"]) == ("", "it is not trusted")
    out = io.BytesIO()
    out.name = "report.md"
    monkeypatch.setattr("juryroom.features.ratings.subset.SHOWN", 3)
    workspace.report(out, "s")
    assert b"by 55 raters" in out.getvalue()
    assert list(workspace.gate("s", brief=True).judge) == ["judge52", "judge53"] and len(tested) == 2
    assert "1 not trusted" in words(show("calibration")) and len(set(tested)) == 2

    _, [row], _ = cli("gate", "--set", "s", "--judges", "judge7", "--json")
    assert row["kappa"]["value"] == pytest.approx(cohen_kappa_score(judges[:, 7], truth[:, 0]))
    with pytest.raises(JuryroomError, match=r"no rater"):
        workspace.gate("s", judges=["judge99"])
    found = workspace.rankings("s", against="judge3")
    assert {"people", "judge3", "judge52", "judge53"} < set(found.ranks.rater) and "of the 54 judges" in found.notes[0]


def test_a_set_past_the_limit_is_refused_unless_raters_are_chosen(workspace, monkeypatch):
    store(workspace, "s", judge=np.random.default_rng(6).integers(0, 2, (10, 60)) * 1.0)
    monkeypatch.setattr(panel, "MOST_CELLS", 599)
    with pytest.raises(JuryroomError, match=r"10 items by 60 raters.* Choose fewer with --raters"):
        workspace.scores("s")
    assert list(workspace.scores("s", raters=["judge1"]).n) == [5, 5]
