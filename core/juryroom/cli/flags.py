"""The types of the commands' parameters, and the flags that several commands share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter, Token

from juryroom.cli.app import UsageError
from juryroom.domain.scope import Selection
from juryroom.errors import JuryroomError, quoted
from juryroom.workspace import Workspace


def _whole(_: type, tokens: Sequence[Token]) -> int:
    """Cyclopts itself would round 1.5 to 2."""
    try:
        return int(tokens[-1].value)
    except ValueError:
        raise ValueError("It must be a whole number") from None


def _positive(kind: type, tokens: Sequence[Token]) -> int:
    if (number := _whole(kind, tokens)) < 1:
        raise ValueError("It must be 1 or more")
    return number


def split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _names(_: type, tokens: Sequence[Token]) -> list[str]:
    return [name for token in tokens for name in split_names(token.value)]


def assignments(texts: Iterable[str]) -> dict[str, str]:
    found = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.rpartition("="))
        if not equals or not name:
            raise UsageError(f"{quoted(text)} needs a name and a value, with = between them.")
        if name in found:
            raise JuryroomError(f"{quoted(name)} is named twice. Give each name once.")
        found[name] = value
    return found


def _assignments(_: type, tokens: Sequence[Token]) -> dict[str, str]:
    return assignments(token.value for token in tokens)


# From --workspace: the open workspace, or the folder alone.
Opened = Annotated[Workspace, Parameter(parse=False)]
Folder = Annotated[str | None, Parameter(parse=False)]

Whole = Annotated[int, Parameter(converter=_whole, metavar="N")]
Positive = Annotated[int, Parameter(converter=_positive, metavar="N")]
Names = Annotated[list[str] | None, Parameter(converter=_names, metavar="A,B")]
# Without n_tokens=-1, Cyclopts would keep only the last of a repeated flag.
Assignments = Annotated[
    dict[str, str] | None, Parameter(converter=_assignments, accepts_keys=False, n_tokens=-1, metavar="NAME=VALUE")
]

SetName = Annotated[str, Parameter(name="--set", metavar="NAME", help="The set.")]
Criterion = Annotated[str | None, Parameter(metavar="C", help="A criterion's or a rubric's name.")]
Person = Annotated[str, Parameter(name="--as", metavar="NAME", help="Whose work this is.")]
Version = Annotated[Positive | None, Parameter(help="The version. By default, the newest.")]
BaseUrl = Annotated[str | None, Parameter(metavar="URL", help="An OpenAI-compatible server for the openai/ models.")]
Force = Annotated[bool, Parameter(help="Replace a file that Juryroom did not write.")]
Background = Annotated[bool, Parameter(help="Return at once. The work goes on.")]
Yes = Annotated[bool, Parameter(help="Go ahead. Without it, only say what would go.")]
DeleteBackups = Annotated[bool, Parameter(help="Also delete the backups that hold the data.")]
SendPrivate = Annotated[bool, Parameter(help="Let private questions go to providers outside this machine.")]
KeyVariable = Annotated[
    str | None,
    Parameter(metavar="NAME", help="The environment variable with the key for --base-url, which gets no other."),
]
Encoding = Annotated[
    str | None,
    Parameter(metavar="NAME", help="Of a file that is not UTF-8 and has no byte-order mark, such as windows-1252."),
]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ServerFlags:
    base_url: BaseUrl = None
    key_variable: KeyVariable = None
    send_private: SendPrivate = False


USUAL_SERVER = ServerFlags()


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class TableFlags:
    """How a file of rows is read.

    Args:
        columns: What a column holds. With nothing after =, it is left out. Repeatable.
        sheet: Of a workbook that has several.
    """

    columns: Annotated[Assignments, Parameter(name="--column", metavar="NAME=FIELD")] = None
    sheet: str | None = None
    encoding: Encoding = None


USUAL_TABLE = TableFlags()


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ScopeFlags:
    """Which ratings a figure is about.

    Args:
        raters: Only these raters' verdicts.
        run: Only this run's items and judges.
        agents: Only these agents' answers.
        tags: Only the questions with any of these tags.
        formality: Only these levels. One is `original`.
    """

    set_name: SetName
    criterion: Criterion = None
    raters: Names = None
    run: Whole | None = None
    agents: Names = None
    tags: Names = None
    formality: Names = None

    @property
    def selection(self) -> Selection:
        return Selection(
            criterion=self.criterion,
            raters=self.raters,
            run=self.run,
            agents=self.agents,
            tags=self.tags,
            formality=self.formality,
        )
