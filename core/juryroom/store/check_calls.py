"""The calls of the checks for contamination: rows of `calls` that belong to no run, and so enter no score.

`run_id` names the check, `member_id` is a digest of the model's spec, and the last step holds what came back.
"""

import json
from dataclasses import replace
from typing import Any

from juryroom.domain.records import Outcome
from juryroom.store import calls
from juryroom.store.database import Tables


def row(kind: str, model_id: str, question: str, variant_id: str, outcome: Outcome) -> dict[str, Any]:
    steps = json.dumps([*json.loads(outcome.steps), {"result": outcome.text}], ensure_ascii=False)
    return calls.row(_run_id(kind), model_id, question, replace(outcome, steps=steps), {"variant_id": variant_id})


def latest(tables: Tables, kind: str, model_id: str) -> dict[str, str | None]:
    """By variant id, what the last call gave, or None if it failed."""
    sql = """
        SELECT variant_id, if(status = 'failed', NULL, json_extract_string(steps, '$[#-1].result')) FROM calls
        WHERE run_id = $run_id AND member_id = $model_id QUALIFY seq = max(seq) OVER (PARTITION BY variant_id)
    """
    return dict(tables.rows(sql, run_id=_run_id(kind), model_id=model_id))


def _run_id(kind: str) -> str:
    return f"{kind} check"
