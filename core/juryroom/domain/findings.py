"""What a check on validity or contamination comes to."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["evidence", "inconclusive", "not checked", "no evidence"]

# Worst first. Only the last is a pass.
STATUSES: tuple[Status, ...] = ("evidence", "inconclusive", "not checked", "no evidence")


@dataclass(frozen=True)
class Finding:
    """Whether there is evidence of a threat. It is inconclusive where a check ran on too little to tell.

    `subject` is the agent, model, corpus or indicator, and empty for the set as a whole. `evidence` gives the figure
    with its interval and n, or why there is none; `advice` says what to do. Neither quotes a question.
    """

    check: str
    subject: str
    status: Status
    evidence: str
    advice: str = ""
