"""What an import or an edit did."""

from dataclasses import dataclass

from juryroom.errors import counted


@dataclass(frozen=True)
class Imported:
    """`notes` say what was inferred or left out; read them."""

    noun: str
    added: int
    changed: int
    unchanged: int
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        counts = {"added": self.added, "changed": self.changed, "already there": self.unchanged}
        if self.changed and not self.added:
            counts = {"changed": self.changed, "unchanged": self.unchanged}
        (word, first), *rest = counts.items()
        return ", ".join([f"{counted(first, self.noun)} {word}", *(f"{n:,} {w}" for w, n in rest if n)]) + "."
