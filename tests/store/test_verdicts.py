from itertools import product

import pandas as pd
import pytest

from juryroom.frames import beside, places, within
from juryroom.store import members, questions, verdicts

STATUSES = ("rated", "failed", "unreadable", "skipped", "retracted")


def test_a_lone_rating_gives_the_verdict_that_it_would_after_an_earlier_one(workspace, votes):
    """The query has a quick path for a rater's only rating of an item, beside the general one."""
    votes(a=[1])
    item = workspace.disagreements("s", agreed=True)["item"][0]
    cases = list(product(STATUSES, ("", "AB"), (None, "run"), (None, "picked", "random")))
    with workspace._database.write() as tables:
        set_id = questions.find_set(tables, "s")
        [criterion] = members.criteria(tables, set_id)
        slot = {"item_id": item, "criterion_id": criterion.id, "justification": ""}
        rows = [
            slot
            | {"rater_id": f"{path} {number}", "status": status, "value": "1" if status == "rated" else None}
            | {"shown_order": order, "run_id": run, "selection": selection}
            for path in ("lone", "later")
            for number, (status, order, run, selection) in enumerate(cases)
        ]
        tables.append("ratings", [row | {"status": "rated", "value": "0"} for row in rows[len(cases) :]])
        tables.append("ratings", rows)
        found = verdicts.verdicts(tables, set_id, criterion.id).astype(object).fillna("none").set_index("rater_id")

    for number, (status, order, run, selection) in enumerate(cases):
        asked = status not in ("skipped", "retracted")
        value = "1" if status == "rated" and not (order and run) else "none"
        for own in (found.loc[f"lone {number}"], found.loc[f"later {number}"]):
            assert (own.asked, own.asked and own.picked, own.value) == (asked, asked and selection == "picked", value)


@pytest.mark.parametrize("among", [["b", "a", "b"], ["é", ""], []])
def test_texts_are_found_as_a_list_finds_them(among):
    texts = pd.Series(["a", "b", "", "é", "a"], index=[9, 8, 7, 6, 5])
    rows = [among.index(text) if text in among else -1 for text in texts]
    assert list(places(texts, among)) == rows
    assert list(within(texts, among)) == [row >= 0 for row in rows]
    known = pd.DataFrame({"item": pd.Series(among, dtype="str"), "row": range(len(among))})
    assert list(beside(texts, known).row.fillna(-1)) == rows
