"""Annotators, and the items that each is asked to label."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from juryroom.store import guests
from juryroom.store.database import Tables
from juryroom.store.public import private_items

_ASKED_FOR = """
    AND item_id IN (
        SELECT item_id FROM picks WHERE criterion_id = $criterion_id AND purpose != 'imported'
        UNION SELECT item_id FROM assignments WHERE criterion_id = $criterion_id
    )
"""


class Annotator(NamedTuple):
    name: str
    field: str = ""
    experience: str = ""
    archived: bool = False


def assignments(tables: Tables, criterion_id: str) -> pd.DataFrame:
    """The current ones. A guest's assignment to a private item is ignored, so that others can be given the item."""
    sql = """
        SELECT item_id AS item, annotator FROM assignments WHERE criterion_id = $criterion_id
        QUALIFY seq = max(seq) OVER (PARTITION BY item_id, lower(annotator)) AND NOT withdrawn ORDER BY seq
    """
    given = tables.frame(sql, criterion_id=criterion_id)
    if given.empty or not (theirs := guests.among(tables, given.annotator.unique())):
        return given
    unseen = given.annotator.isin(theirs) & given["item"].isin(private_items(tables, criterion_id))
    return given[~unseen].reset_index(drop=True)


def add_assignments(
    tables: Tables, criterion_id: str, pairs: Iterable[tuple[str, str]], *, withdrawn: bool = False
) -> None:
    """Each pair is an item and an annotator."""
    same = {"criterion_id": criterion_id, "withdrawn": withdrawn}
    tables.append("assignments", [{"item_id": item, "annotator": name, **same} for item, name in pairs])


def assigned_criteria(tables: Tables) -> list[str]:
    return tables.texts("SELECT DISTINCT criterion_id FROM assignments")


def answered(tables: Tables, criterion_id: str, *, asked_for: bool = False) -> pd.DataFrame:
    """The items that each person has `rated` or skipped, here or in a file. `asked_for`: only if drawn or assigned."""
    sql = f"""
        SELECT item_id AS item, name AS annotator, bool_or(status = 'rated') AS rated FROM (
            FROM ratings WHERE criterion_id = $criterion_id AND rater_id IN (SELECT id FROM raters WHERE kind = 'human')
            {_ASKED_FOR if asked_for else ""}
            QUALIFY seq = max(seq) OVER (PARTITION BY item_id, rater_id, shown_order) AND status != 'retracted'
        ) JOIN raters ON raters.id = rater_id GROUP BY ALL
    """
    return tables.frame(sql, criterion_id=criterion_id)


def annotators(tables: Tables) -> list[Annotator]:
    sql = """
        SELECT name, field, experience, archived FROM annotators
        QUALIFY seq = max(seq) OVER (PARTITION BY name) ORDER BY min(seq) OVER (PARTITION BY name)
    """
    return tables.typed(Annotator, sql)


def add_annotator(tables: Tables, annotator: Annotator) -> None:
    tables.append("annotators", [annotator._asdict()])


def raters(tables: Tables) -> list[tuple[str, bool]]:
    """The raters of every set, each with whether it is a person."""
    return tables.rows("SELECT name, kind = 'human' FROM raters ORDER BY created, position")


def names_with_work(tables: Tables) -> list[str]:
    """The names under which a label, a ruling or a round's score is stored, in any set."""
    sql = """
        SELECT name FROM raters WHERE kind = 'human'
        UNION SELECT annotator FROM rulings WHERE annotator != '' UNION SELECT annotator FROM round_scores
    """
    return tables.texts(sql)
