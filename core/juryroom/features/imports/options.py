"""The options of an import, and the names from `juryroom.files` that a form needs to offer them."""

from dataclasses import dataclass
from typing import TypedDict

from juryroom.errors import Ambiguous, JuryroomError, listed
from juryroom.features.base import Names
from juryroom.files.dates import ORDERS as DATE_ORDERS
from juryroom.files.formats import Source, excerpt
from juryroom.files.tables import IGNORED, UNCLEAR, Reading, ReadingOptions
from juryroom.files.writers import EXTENSIONS
from juryroom.files.writers import write as write_table

__all__ = [
    "DATE_ORDERS", "EXTENSIONS", "IGNORED", "UNCLEAR", "Ambiguous", "ReadingOptions", "Source", "excerpt",
    "write_table",
]  # fmt: skip


@dataclass(frozen=True)
class Options(Reading):
    """What the user says of a file, where the file does not. Each kind of import uses only some."""

    dates: str | None = None
    agent: str | None = None
    agents: Names = None
    scale: str | None = None
    criterion: str | None = None
    raters: Names = None
    people: Names = None
    selection: str | None = None
    rubric: str | None = None


class QuestionOptions(ReadingOptions, total=False):
    dates: str | None


class AnswerOptions(ReadingOptions, total=False):
    agent: str | None
    agents: Names


class _VerdictOptions(TypedDict, total=False):
    scale: str | None
    criterion: str | None
    raters: Names
    selection: str | None


class RatingOptions(ReadingOptions, _VerdictOptions, total=False):
    people: Names
    rubric: str | None


class ResultOptions(_VerdictOptions, total=False):
    agent: str | None
    encoding: str | None


class ImportOptions(QuestionOptions, AnswerOptions, RatingOptions):
    """The keywords of any kind of import."""


_KEYWORDS = {"questions": QuestionOptions, "answers": AnswerOptions, "ratings": RatingOptions, "results": ResultOptions}
KINDS = tuple(_KEYWORDS)


def options_for(kind: str, given: ImportOptions) -> Options:
    if kind not in KINDS:
        raise JuryroomError(f"A file holds one of {listed(KINDS)}.")
    if others := given.keys() - _KEYWORDS[kind].__annotations__:
        raise TypeError(f"An import of {kind} takes no argument {listed(sorted(others))}.")
    return Options(**given)
