"""Why an item needed a ruling."""

import pandas as pd

from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, listed, quoted

CAUSES = (
    "judge wrong", "person wrong", "reference wrong", "rubric unclear", "question ambiguous",
    "variant changed the meaning",
)  # fmt: skip
NO_CAUSE = "no cause given"


def read(text: str) -> str:
    """The stored spelling, which is empty for no cause. Hyphens may stand for spaces."""
    cause = fold(str(text or "").replace("-", " "))
    if cause and cause not in CAUSES:
        raise JuryroomError(f"{quoted(str(text))} is not a cause. The causes are: {listed(CAUSES)}.")
    return cause


def counts(rulings: pd.DataFrame) -> pd.DataFrame:
    given = [int((rulings.cause == cause).sum()) for cause in (*CAUSES, "")]
    return pd.DataFrame({"cause": [*CAUSES, NO_CAUSE], "count": given, "n": len(rulings)})
