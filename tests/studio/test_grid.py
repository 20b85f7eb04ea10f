import pandas as pd

from juryroom_studio.pages.questions.grid import _Draft


def frame(*rows):
    return pd.DataFrame(rows, columns=["id", "question", "tags"], dtype="str")


def test_only_the_edited_cells_go_over_what_is_stored_now():
    stored = frame(("a", "A?", ""), ("b", "B?", ""), ("c", "C?", ""), ("d", "D?", ""))
    edited = frame(("a", "Edited?", ""), ("b", "B?", ""), ("c", "C?", "mine"), ("", "New?", ""), ("", "", ""))
    now = frame(("a", "A?", "theirs"), ("b", "Theirs?", ""), ("d", "D?", ""))
    draft = _Draft(stored, stored, edited, {})
    assert draft.onto(now).to_numpy().tolist() == [["a", "Edited?", "theirs"], ["c", "C?", "mine"], ["", "New?", ""]]
    assert draft.onto(now.drop(columns="tags")).tags.tolist() == ["", "mine", ""]
    only_new = _Draft(stored, stored, pd.concat([stored, edited[3:]], ignore_index=True), {})
    assert only_new.onto(now).question.tolist() == ["New?"]
    assert _Draft(stored, stored, stored[:1], {}).onto(now).empty
