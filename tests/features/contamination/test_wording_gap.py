from itertools import product

import numpy as np
import pandas as pd
import pytest

from juryroom.domain.scope import Scope
from juryroom.features.contamination import wording_gap
from juryroom.stats import first_leads
from pages import show, words

pytestmark = pytest.mark.usefixtures("few_resamples")


def load(workspace, file, **agents):
    """For each agent and question, a string of its scores on the original and the variants."""
    rows = [
        {"question_id": f"q{n}", "question": f"Q{n}?", "formality": level, "agent": agent, "answer": f"A {level}"}
        | {"variant": f"{level} {n}?" * (level != "original"), "criterion": "c", "rater": "judge", "value": value}
        for agent, questions in agents.items()
        for n, values in enumerate(questions)
        for level, value in zip(("original", "formal", "casual"), values, strict=False)
    ]
    workspace.import_ratings(file(pd.DataFrame(rows).to_csv(index=False)), "s", scale="pass/fail")


def test_only_a_drop_is_evidence_and_a_pass_takes_enough_questions(workspace, file, cli):
    load(
        workspace,
        file,
        parrot=["100"] * 15 + ["110"] * 5 + ["111"] * 30,
        better=["011"] * 20 + ["111"] * 30,
        few=["111"] * 5,
        partial=["111"] * 45 + ["1"] * 5,
        plain=["1"] * 50,
    )
    code, found, _ = cli("wording-gap", "--set", "s", "--json")
    assert [one["status"] for one in found["findings"]] == [
        "evidence", "no evidence", "inconclusive", "inconclusive", "not checked",
    ]  # fmt: skip
    parrot = found["drops"][0]
    assert (code, parrot["drop"]["value"], parrot["only_original"], parrot["by_chance"]) == (
        0,
        0.35,
        15,
        pytest.approx(5),
    )
    assert parrot["p_holm"] == pytest.approx(4 * parrot["p"])
    assert [(row["question_id"], len(row["items"])) for row in found["questions"]] == [(f"q{n}", 3) for n in range(15)]
    assert "15 questions passed only in the original" in words(show("contamination", contamination="wording"))


def test_a_set_without_variants_or_ratings_is_not_checked(workspace, file):
    workspace.import_questions(file("question\nWhy?"), "bare")
    load(workspace, file, bot=["1", "0"])
    for name in ("bare", "s"):
        assert [one.status for one in wording_gap.findings(workspace._database, Scope(name))] == ["not checked"]


def test_p_is_that_of_trying_every_choice_of_original(monkeypatch):
    monkeypatch.setattr("juryroom.stats.resampling.RESAMPLES", 20_000)
    rows = [[1, 0, 0], [1, 1, 0], [0.5, 1, 0], [1, 0], [1, 0, 0.25], [1, 1, 1]]
    sums = [
        sum(row[i] - np.mean(row[:i] + row[i + 1 :]) for row, i in zip(rows, picks, strict=True))
        for picks in product(*(range(len(row)) for row in rows))
    ]
    table = np.array([[*row, np.nan][:3] for row in rows])
    assert first_leads.first_leads_p(table) == pytest.approx(np.mean(np.array(sums) >= sums[0] - 1e-9), abs=0.004)


def test_false_alarms_stay_within_the_level_when_leads_are_skewed():
    rng = np.random.default_rng(1)
    skewed = [first_leads.first_leads_p((rng.random((30, 4)) < 0.95).astype(float)) for _ in range(800)]
    graded = [first_leads.first_leads_p(rng.beta(5, 1, (250, 3))) for _ in range(400)]
    assert np.mean(np.array(skewed) <= 0.025) <= 0.035
    assert 0.01 <= np.mean(np.array(graded) <= 0.025) <= 0.045
