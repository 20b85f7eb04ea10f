"""Turn a command line into a call of one command's function. Only that command's feature is loaded."""

import re
from collections.abc import Callable, Collection
from contextlib import nullcontext
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from importlib import import_module
from itertools import pairwise
from typing import Annotated, Literal, TypeVar

from cyclopts import App, CycloptsError, Group, Parameter

from juryroom.cli import output, serving
from juryroom.cli.index import FEATURE_OF

Function = TypeVar("Function", bound=Callable[..., None])

# The flags that can stand before any command's name and take a value.
_WITH_VALUE = ("--workspace", "--port", "--address", "--certificate", "--certificate-key")


class UsageError(Exception):
    """A command line that cannot be understood. The exit status is 2."""


def _version() -> str:
    from importlib.metadata import version

    return f"juryroom {version('juryroom')}"


app = App(
    name="juryroom",
    version=_version,
    help_format="plaintext",
    default_parameter=Parameter(negative=(), json_list=False, json_dict=False, allow_repeating=True),
    print_error=False,
    exit_on_error=False,
)
app.meta.group_parameters = Group("For every command", sort_key=1)


def group(name: str, words: str) -> None:
    """Declare a command that only has subcommands."""
    app.command(App(name=name, help=words, version_flags=()))


def command(name: str) -> Callable[[Function], Function]:
    """Make a function the command of this name, such as "scores" or "set rename". Its docstring is the help.

    Its parameters are the arguments and flags, apart from `workspace: Opened` or `folder: Folder`.
    """
    parent, _, last = name.rpartition(" ")

    def register(function: Function) -> Function:
        (app[parent] if parent else app).command(function, name=last, version_flags=())
        return function

    return register


def at_most_one(**flags: object) -> None:
    """Refuse flags that exclude each other. One that was left out is None or False."""
    given = [f"--{name.strip('_').replace('_', '-')}" for name, value in flags.items() if value not in (None, False)]
    if len(given) > 1:
        raise UsageError(f"{given[1]} is not allowed with {given[0]}.")


command("studio")(serving.studio)


@command("completion")
def _completion(shell: Literal["bash", "zsh", "fish", "powershell"], /) -> None:
    """Print a script that makes Tab complete the commands and their flags.

    For bash: juryroom completion bash > ~/.juryroom-completion, and source that file in ~/.bashrc.
    """
    load(FEATURE_OF.values())
    output.say(app.generate_completion(shell=shell))


def load(features: Collection[str]) -> None:
    for feature in features:
        import_module(f"juryroom.features.{feature}.cli")


@dataclass(frozen=True)
class Call:
    """A command with its arguments. `wanted` names those that come from `--workspace`."""

    function: Callable[..., object]
    wanted: Collection[str] = ()
    folder: str | None = None
    as_json: bool = False

    def carry_out(self, *, whole_process: bool) -> None:
        with output.results_only(whole_process=whole_process) if self.as_json else nullcontext():
            if "workspace" in self.wanted:
                from juryroom.workspace import Workspace

                self.function(workspace=Workspace(self.folder))
            elif "folder" in self.wanted:
                self.function(folder=self.folder)
            else:
                self.function()


@app.meta.default
def _call(
    *tokens: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    workspace: Annotated[str | None, Parameter(metavar="DIR")] = None,
    json: bool = False,
) -> Call:
    """
    Args:
        workspace: By default $JURYROOM_WORKSPACE, else ~/.juryroom/workspace.
        json: Print one JSON value.
    """
    function, bound, unparsed = app.parse_args(tokens)
    return Call(partial(function, *bound.args, **bound.kwargs), unparsed, workspace, json)


def parse(tokens: list[str]) -> Call:
    tokens = _with_texts_attached(tokens)
    word = _first_word(tokens)
    if word is None:
        tokens = tokens if "--version" in tokens else ["studio", *tokens]
    elif word in FEATURE_OF:
        load([FEATURE_OF[word]])
    elif word not in app:
        nearest = get_close_matches(word, FEATURE_OF, n=1)
        advice = f"Did you mean `{nearest[0]}`?" if nearest else "`juryroom --help` lists them."
        raise UsageError(f'There is no command "{word}". {advice}')
    try:
        function, bound, _ = app.meta.parse_args(tokens)
        if function is not _call:
            # It prints the help or the version.
            return Call(partial(function, *bound.args, **bound.kwargs))
        return _call(*bound.args, **bound.kwargs)
    except CycloptsError as mistake:
        mistake.verbose = False
        name, words = " ".join(["juryroom", *(mistake.command_chain or ())]), str(mistake)
        raise UsageError(f"{words}{'' if words.endswith(('.', '?')) else '.'} See `{name} --help`.") from None


def _with_texts_attached(tokens: list[str]) -> list[str]:
    """A text such as "- too short" is the value of the flag before it. Cyclopts would take it for another flag."""
    attached: list[str] = []
    for before, token in pairwise(["", *tokens]):
        if re.fullmatch(r"--[\w-]+", before) and re.match(r"-[^=]*\s", token):
            attached[-1] += f"={token}"
        else:
            attached.append(token)
    return attached


def _first_word(tokens: list[str]) -> str | None:
    words = (token for before, token in pairwise(["", *tokens]) if before not in _WITH_VALUE)
    return next((word for word in words if not word.startswith("-")), None)
