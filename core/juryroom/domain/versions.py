"""The names of an agent's or a judge's versions: `NAME`, then `NAME (v2)`, which can be typed as `NAME@v2`."""

import re

_NUMBERED = re.compile(r"(.+?)(?: ?\(v([0-9]{1,6})\)|@v([0-9]{1,6}))", re.IGNORECASE | re.DOTALL)


def split(name: str) -> tuple[str, int | None]:
    """The name without its version, and the version's number if it has one."""
    if found := _NUMBERED.fullmatch(name.strip()):
        return found[1], int(found[2] or found[3])
    return name.strip(), None


def numbered(name: str) -> tuple[str, int]:
    """For a name in results, where the first version has no number."""
    stem, number = split(name)
    return stem, 1 if number is None else number


def shown(typed: str) -> str:
    """As results show it."""
    stem, number = numbered(typed)
    return stem if number == 1 else f"{stem} (v{number})"


def explicit(name: str) -> str:
    """A name in results, with its number even if that is 1. To a run, a name without one means the newest version."""
    return "{} (v{})".format(*numbered(name))


def for_shell(name: str) -> str:
    return "{}@v{}".format(*numbered(name))
