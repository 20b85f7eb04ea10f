"""Draws, the items picked from them, and what else the gate rests on."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd
import pyarrow as pa

from juryroom.store.database import Tables

_OF_CRITERION = "WHERE criterion_id = $criterion_id"


def of_criterion(tables: Tables, criterion_id: str) -> pd.DataFrame:
    sql = f"""
        SELECT d.id, d.number, runs.number AS run, seed, rule, looks,
            strftime(d.created, '%Y-%m-%dT%H:%M:%S') AS created
        FROM draws d LEFT JOIN runs ON runs.id = run_id {_OF_CRITERION} ORDER BY d.number
    """
    return tables.frame(sql, criterion_id=criterion_id)


def population(tables: Tables, criterion_id: str) -> pd.DataFrame:
    sql = "SELECT item_id AS item, number AS draw, stratum, rank FROM draw_items JOIN draws ON id = draw_id"
    found: pd.DataFrame = tables.arrow(f"{sql} {_OF_CRITERION}", criterion_id=criterion_id).to_pandas()
    return found


def picks(tables: Tables, criterion_id: str) -> pd.DataFrame:
    sql = f"""
        SELECT item_id AS item, (SELECT number FROM draws WHERE id = draw_id) AS draw, purpose, probability
        FROM picks {_OF_CRITERION} ORDER BY position
    """
    return tables.frame(sql, criterion_id=criterion_id)


def sizes(tables: Tables, criterion_id: str) -> tuple[int, int]:
    """How many draws and picks there are."""
    sql = f"SELECT (SELECT count(*) FROM draws {_OF_CRITERION}), (SELECT count(*) FROM picks {_OF_CRITERION})"
    [(draws, picked)] = tables.rows(sql, criterion_id=criterion_id)
    return draws, picked


def add(tables: Tables, draw: Mapping[str, object], items: Mapping[str, Sequence[object]]) -> None:
    """`items` holds the columns of draw_items."""
    tables.append("draws", [draw])
    verdicts = pa.array(items["verdicts"], pa.list_(pa.string()))
    tables.append_columns("draw_items", {**items, "verdicts": verdicts}, draw_id=str(draw["id"]))


def add_picks(tables: Tables, criterion_id: str, rows: Iterable[Mapping[str, object]]) -> None:
    numbered = enumerate(rows, start=sizes(tables, criterion_id)[1] + 1)
    tables.append("picks", [{**row, "criterion_id": criterion_id, "position": place} for place, row in numbered])


def set_with_people(tables: Tables, set_id: str) -> str | None:
    """The set's name, if a person is among its raters."""
    sql = "SELECT any_value(name) FROM sets WHERE id = $id AND id IN (SELECT set_id FROM raters WHERE kind = 'human')"
    [(name,)] = tables.rows(sql, id=set_id)
    return None if name is None else str(name)


def threshold(tables: Tables, criterion_id: str) -> float | None:
    [(kappa,)] = tables.rows(f"SELECT arg_max(kappa, seq) FROM thresholds {_OF_CRITERION}", criterion_id=criterion_id)
    return None if kappa is None else float(kappa)


def set_threshold(tables: Tables, criterion_id: str, kappa: float) -> None:
    tables.append("thresholds", [{"criterion_id": criterion_id, "kappa": kappa}])


def add_tuned(tables: Tables, judge: str, questions: Iterable[str]) -> None:
    tables.append("tuned_on", [{"judge": judge, "question": question} for question in questions])


def tuned(tables: Tables, set_id: str) -> dict[str, set[str]]:
    """For each of the set's raters that was tuned, by its id, the digests of the questions that it may have learnt."""
    sql = """
        SELECT id, list(DISTINCT question) FROM raters JOIN tuned_on t ON lower(judge) = lower(key)
        WHERE set_id = $set_id AND raters.created >= t.created GROUP BY id
    """
    rows = tables.rows(sql, set_id=set_id)
    return {rater: set(questions) for rater, questions in rows}
