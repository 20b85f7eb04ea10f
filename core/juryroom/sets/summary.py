"""What an import or an export did."""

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
        parts = [f"{counted(self.added, self.noun)} added"]
        parts += [f"{n:,} {word}" for n, word in ((self.changed, "changed"), (self.unchanged, "already there")) if n]
        return ", ".join(parts) + "."
