import pandas as pd
import pytest

from juryroom import JuryroomError


@pytest.fixture
def sheet(workspace, votes):
    votes(judge=[1, 0, 1, 1])
    workspace.draw("s", count=4, seed=0)
    return workspace.to_label("Ana", "s", texts=True)


def stored(workspace):
    return workspace.labels("s").set_index("item")[["value", "note"]].T.to_dict("list")


def test_the_sheet_has_the_texts_and_neither_agents_nor_verdicts(sheet):
    assert list(sheet) == ["item", "question_id", "question", "reference", "answer", "verdict", "note"]
    row = sheet.set_index("question_id").loc["q2"]
    assert (row.question, row.reference, row.answer, row.verdict) == ("Question 2?", "Reference 2", "Answer 2", None)


def test_labels_come_back_as_a_frame_a_series_or_a_dict(workspace, sheet):
    a, b, c, d = sheet["item"]
    workspace.label("Ana", sheet.assign(verdict=[1.0, 0.0, None, None], note=["Why", None, None, None]), "s")
    assert stored(workspace) == {a: ["1", "Why"], b: ["0", ""]}
    workspace.label("Ana", pd.Series({c: True, d: pd.NA}), "s")
    assert stored(workspace)[c] == ["1", ""]
    assert list(workspace.to_label("Ana", "s", texts=True)["item"]) == [d]
    workspace.label("Ana", {d: None}, "s")
    assert workspace.to_label("Ana", "s", texts=True).empty


def test_a_bad_sheet_stores_nothing(workspace, sheet):
    for given, message in [
        (sheet, "Every verdict is empty"),
        (sheet.drop(columns="verdict"), 'needs one column "item" and one "verdict"'),
        (pd.concat([sheet, sheet]).assign(verdict="pass"), "has two verdicts"),
        (sheet.assign(verdict=["pass", "pass", "pass", "maybe"], note=list("abcd")), '"maybe" is not on the scale'),
        (pd.Series(["pass"]), 'has no item "0"'),
    ]:
        with pytest.raises(JuryroomError, match=message):
            workspace.label("Ana", given, "s")
    assert workspace.labels("s").empty
