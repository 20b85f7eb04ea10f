"""Keep paid calls within a spending cap. Runs, wording probes and attempts to improve a judge all do so here."""

from collections.abc import Sequence

from juryroom.domain.records import Outcome
from juryroom.errors import JuryroomError, dollars
from juryroom.features.runs import forecast
from juryroom.jobs.calls import Line

# A call whose reply was lost may have been sent twice, and billed both times.
_UNKNOWN_COUNTS_AS = 2


class Budget:
    """`spent` is the US dollars known to be spent. Without a `cap`, it only adds them up."""

    def __init__(self, cap: float | None, spent: float | None = None) -> None:
        self.cap, self.spent = cap, spent
        self._dearest: dict[Line, float] = {}
        self._unknown: dict[Line, int] = {}

    def watch(self, lines: Sequence[Line]) -> list[Line]:
        """Those of the lines that count against the cap. Refuses a served model with no known price."""
        paid = [] if self.cap is None else forecast.paid_for([line for line in lines if line not in self._dearest])
        for line in paid:
            # An optimiser asks one model under many instructions, each a line of its own.
            kin = (d for one, d in self._dearest.items() if (one.role, one.spec.name) == (line.role, line.spec.name))
            self._dearest[line], self._unknown[line] = max(kin, default=0.0), 0
        return paid

    def recall(self, line: Line, dearest: float, unknown: int) -> None:
        """What earlier launches learnt of a watched line: its dearest call, and how many have no known cost."""
        self._dearest[line], self._unknown[line] = dearest, unknown

    def affords(self, line: Line) -> bool:
        """Each call under way, and the next, is taken to cost as much as its model's dearest so far.

        Nothing is known of a model's first call, so the others wait for it.
        """
        if line not in self._dearest:
            return True
        if any(other.flying and not (dearest or other.ended) for other, dearest in self._dearest.items()):
            return False
        cap = self.cap or 0
        spent = (self.spent or 0) + sum(_UNKNOWN_COUNTS_AS * self._unknown[one] * d for one, d in self._dearest.items())
        promised = sum(other.flying * dearest for other, dearest in self._dearest.items())
        return spent < cap and spent + promised + self._dearest[line] <= cap * (1 + 1e-9)

    def count(self, line: Line, outcome: Outcome) -> None:
        """Raises if the call's cost is unknown, and no other call of its model gives an idea of it."""
        if outcome.cost is not None:
            self.spent = (self.spent or 0) + outcome.cost
        if line not in self._dearest:
            return
        self._dearest[line] = max(self._dearest[line], outcome.cost or 0)
        self._unknown[line] += outcome.cost is None
        if outcome.cost is None and not self._dearest[line]:
            why = outcome.text if outcome.status == "failed" else "It reports no token counts, or a reply was lost."
            raise JuryroomError(
                f"The cost of a call to {line.spec.name} is unknown, so the spending cap cannot be kept. {why}"
            )

    @property
    def reached(self) -> str:
        """In words, for work that ended with calls still waiting."""
        lost = " Calls of unknown cost count at twice their model's dearest." if any(self._unknown.values()) else ""
        return f"Stopped at the spending cap of {dollars(self.cap or 0)}.{lost}"
