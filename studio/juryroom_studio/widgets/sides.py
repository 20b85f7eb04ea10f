"""A pair with its answers the other way round. Each function undoes itself, so it maps to the screen and back."""

from dataclasses import dataclass, replace

from juryroom.features.review import Case

_OTHER = {"A": "B", "B": "A"}
_REVERSED = " [This note's A and B are the other way round.]"


@dataclass(frozen=True)
class Sides:
    swapped: bool = False

    def verdict(self, value: str) -> str:
        return _OTHER.get(value, value) if self.swapped else value

    def note(self, note: str) -> str:
        """A ruling keeps no order, so its note says when it was written with the sides changed."""
        if not self.swapped or not note.strip():
            return note
        return note.removesuffix(_REVERSED) if note.endswith(_REVERSED) else note + _REVERSED

    def case(self, case: Case) -> Case:
        if not self.swapped:
            return case
        ratings = case.ratings.assign(
            value=[self.verdict(value) for value in case.ratings.value],
            order=["AB" if order == "BA" else "BA" for order in case.ratings.order],
        )
        ruling = case.ruling and self.verdict(case.ruling)
        return replace(case, answers=case.answers[::-1], ratings=ratings, ruling=ruling, note=self.note(case.note))
