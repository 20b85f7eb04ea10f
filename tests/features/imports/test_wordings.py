"""New questions are stored from columns. That must give what storing them one by one does."""

import json

import pytest

from juryroom import Workspace
from juryroom.features.imports import wordings

SHARED = {"agent": "bot", "answer": "Yes", "value": 1}
ROWS = [
    {"question_id": "a", "question": 'Is "é" \\ 😀 plain?', "references": ["z", "y"], "tags": ["t", "u"]},
    {"question_id": "b", "question": "Which?", "references": ["B"], "choices": ["x", "y"], "context": "Read this."},
    {"question_id": "c", "question": "Hidden?", "split": "private"},
    {"question_id": "d"},
]


def stored(workspace):
    with workspace._database.read() as tables:
        columns = "COLUMNS(lambda name: name NOT IN ('created', 'seq'))"
        names = ("questions", "variants", "answers", "items", "ratings")
        return {name: tables.rows(f"SELECT {columns} FROM {name} ORDER BY ALL") for name in names}


def test_both_ways_store_the_same_rows_and_can_be_undone(tmp_path, file, monkeypatch):
    path = file("\n".join(json.dumps(row | SHARED | {"rater": r}) for row in ROWS for r in "jk"), "ratings.jsonl")
    results = []
    for way, other_way in (("columns", "_merge"), ("one by one", "_all_new")):
        workspace = Workspace(tmp_path / way)
        workspace.import_questions(file("id,question\nold,Earlier?"), "s")
        before = stored(workspace)
        with monkeypatch.context() as patch:
            patch.setattr(wordings, other_way, lambda *_: False)
            results.append((workspace.import_ratings(path, "s"), stored(workspace)))
        workspace.undo_import("s")
        assert stored(workspace) == before
    assert results[0] == results[1]
    assert results[0][0].added == 8


@pytest.mark.parametrize("option", ["scale", "colums"])
def test_an_option_that_the_import_does_not_take_is_not_ignored(workspace, file, option):
    with pytest.raises(TypeError, match=option):
        workspace.import_questions(file("question\nWhy?"), "s", **{option: "x"})
