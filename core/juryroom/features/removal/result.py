"""What a removal takes, or would take."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from juryroom.errors import counted
from juryroom.features.imports.overwritten import Changes


def in_words(counts: Mapping[str, int]) -> str:
    """`3 questions, 1 agent and 2 criteria`."""
    *first, last = [counted(count, noun).replace("criterions", "criteria") for noun, count in counts.items()] or [""]
    return f"{', '.join(first)} and {last}" if first else last


@dataclass(frozen=True)
class Removal:
    """`removed` counts what goes, by kind. Unless it is `done`, nothing has changed yet.

    For an undo, `changes` are the values that come back, and `later_work` counts the part of `removed` that came after
    the import. `later_imports` repeated stored rows, which may be this import's. `backups` still hold removed data.
    """

    what: str
    done: bool = False
    removed: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    backups: tuple[str, ...] = ()
    deleted_backups: tuple[str, ...] = ()
    changes: Changes = field(default_factory=Changes)
    later_work: Mapping[str, int] = field(default_factory=dict)
    later_imports: tuple[int, ...] = ()

    @property
    def warning(self) -> str:
        """What depends on the import, in words. Empty if nothing does."""
        lines = []
        if self.later_work:
            lines.append(f"Later work rests on this import, and goes with it: {in_words(self.later_work)}.")
        for number in self.later_imports:
            lines.append(
                f"Import {number} had rows that were already stored. Any of them that came from this import go too; "
                "import that file again to bring them back."
            )
        return " ".join(lines)

    def __str__(self) -> str:
        remove, restore = ("removed", "brought back") if self.done else ("would remove", "would bring back")
        parts = [f"{remove} {in_words(self.removed)}"] if self.removed else []
        if restored := len(self.changes.listed) + self.changes.more:
            parts.append(f"{restore} {counted(restored, 'earlier value')}")
        return f"{self.what} {', and '.join(parts) or f'{remove} nothing'}."

    def to_json(self) -> dict[str, object]:
        return asdict(self) | {"changes": [*map(asdict, self.changes.listed)], "more_changes": self.changes.more}
