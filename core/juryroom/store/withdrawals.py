"""Take back imported ratings. Like every change to ratings, this appends rows and deletes none."""

from collections.abc import Sequence

from juryroom.store.database import Tables


def withdraw_imported(tables: Tables, rater_id: str, criterion_ids: Sequence[str], item_ids: Sequence[str]) -> int:
    """Returns how many ratings were withdrawn. Those given here, in a run or as a label, stay."""
    sql = """
        INSERT INTO ratings (item_id, criterion_id, rater_id, shown_order, status, justification)
        SELECT item_id, criterion_id, rater_id, shown_order, 'retracted', '' FROM ratings
        WHERE rater_id = $rater_id AND criterion_id IN (SELECT unnest($criterion_ids::TEXT[]))
            AND item_id IN (SELECT unnest($item_ids::TEXT[]))
        QUALIFY seq = max(seq) OVER (PARTITION BY item_id, criterion_id, shown_order)
            AND status != 'retracted' AND run_id IS NULL AND seen IS NULL
    """
    return tables.count(sql, rater_id=rater_id, criterion_ids=list(criterion_ids), item_ids=list(item_ids))
