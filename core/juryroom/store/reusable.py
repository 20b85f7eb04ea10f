"""Replies that a judge has given, for another version of it to read."""

from juryroom.domain.records import Outcome
from juryroom.store.database import Tables


def replies(tables: Tables, criterion_id: str, rater_id: str) -> dict[tuple[str, str], Outcome]:
    """By item and order shown: the current ratings that came of a call in a run."""
    sql = """
        SELECT item_id, shown_order, status, justification, value, model FROM ratings
        WHERE criterion_id = $criterion_id AND rater_id = $rater_id
        QUALIFY seq = max(seq) OVER (PARTITION BY item_id, shown_order)
            AND run_id IS NOT NULL AND status IN ('rated', 'unreadable', 'cut off')
    """
    rows = tables.rows(sql, criterion_id=criterion_id, rater_id=rater_id)
    return {(item, order): Outcome(*outcome) for item, order, *outcome in rows}
