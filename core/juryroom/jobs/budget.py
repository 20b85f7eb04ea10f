"""Keep paid calls within a spending cap."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from juryroom.domain.records import Outcome
from juryroom.errors import JuryroomError, dollars, listed
from juryroom.jobs.queues import ModelCalls

# A call whose reply was lost may have been sent twice, and billed both times.
_UNKNOWN_COUNTS_AS = 2


def rates(model: ModelCalls) -> tuple[float, float] | None:
    """US dollars for a token read and a token written, or None if they are unknown."""
    spec = model.spec
    if spec.kind != "served":
        return None if spec.kind in ("function", "endpoint") else (0.0, 0.0)
    from juryroom.models.providers.served import Served

    # Settings that the model refuses are reported by its first call.
    with suppress(JuryroomError):
        return Served(spec, model.role).rates
    return None


class Budget:
    """`spent` is the US dollars known to be spent. Without a `cap`, it only adds them up."""

    def __init__(self, cap: float | None, spent: float | None = None) -> None:
        self.cap, self.spent = cap, spent
        self._dearest: dict[ModelCalls, float] = {}
        self._unpriced: Counter[ModelCalls] = Counter()

    def watch(self, models: Iterable[ModelCalls]) -> None:
        """Count these models' calls against the cap. Refuses a served model with no known price."""
        if self.cap is None:
            return
        priced = {model: rates(model) for model in models if model.spec.kind == "served" and model not in self._dearest}
        if unknown := dict.fromkeys(model.spec.name for model, rate in priced.items() if rate is None):
            raise JuryroomError(
                f"No price is known for {listed(unknown)}, so a spending cap cannot be kept. Save each as an agent or "
                "a judge with its input_price and output_price (0 if it is free), or leave out the cap."
            )
        for model in (model for model, rate in priced.items() if rate and any(rate)):
            # An optimiser asks one model under many instructions, each with a queue of its own.
            same = (one for one in self._dearest if (one.role, one.spec.name) == (model.role, model.spec.name))
            self._dearest[model] = max((self._dearest[one] for one in same), default=0.0)

    def recall(self, model: ModelCalls, dearest: float, unpriced: int) -> None:
        """What earlier launches learnt of a model: its dearest call, and how many have no known cost."""
        if model in self._dearest:
            self._dearest[model], self._unpriced[model] = dearest, unpriced

    def affords(self, model: ModelCalls) -> bool:
        """Each call under way, and the next, is taken to cost as much as its model's dearest so far.

        Nothing is known of a model's first call, so the others wait for it.
        """
        if model not in self._dearest:
            return True
        if any(other.in_flight and not (dearest or other.ended) for other, dearest in self._dearest.items()):
            return False
        cap = self.cap or 0
        guessed = sum(_UNKNOWN_COUNTS_AS * self._unpriced[other] * dearest for other, dearest in self._dearest.items())
        promised = sum(other.in_flight * dearest for other, dearest in self._dearest.items())
        spent = (self.spent or 0) + guessed
        return spent < cap and spent + promised + self._dearest[model] <= cap * (1 + 1e-9)

    def count(self, model: ModelCalls, outcome: Outcome) -> None:
        """Raises if the call's cost is unknown, and no other call of its model gives an idea of it."""
        if outcome.cost is not None:
            self.spent = (self.spent or 0) + outcome.cost
        if model not in self._dearest:
            return
        self._dearest[model] = max(self._dearest[model], outcome.cost or 0)
        self._unpriced[model] += outcome.cost is None
        if outcome.cost is None and not self._dearest[model]:
            why = outcome.text if outcome.status == "failed" else "It reports no token counts, or a reply was lost."
            raise JuryroomError(
                f"The cost of a call to {model.spec.name} is unknown, so the spending cap cannot be kept. {why}"
            )

    @property
    def reached(self) -> str:
        """In words, for work that ended with calls still waiting."""
        lost = " Calls of unknown cost count at twice their model's dearest." if any(self._unpriced.values()) else ""
        return f"Stopped at the spending cap of {dollars(self.cap or 0)}.{lost}"
