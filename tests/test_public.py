"""What programs, scripts and bookmarks rely on. public.txt pins it, a promise to a line.

After an addition, extend the file with `python tests/test_public.py`, which takes nothing out of it.
"""

import argparse
import dataclasses
import inspect
import sys
from pathlib import Path

import juryroom
import juryroom_studio
from juryroom import Workspace, stats
from juryroom.cli.parser import build
from juryroom.features.runs.plan import RunOptions

PINNED = Path(__file__).with_name("public.txt")


def shown(default):
    return default.__name__ if callable(default) else repr(default)


def calls(name, function):
    """A parameter is a line of its own, so that a new optional one breaks no promise and a new required one does."""
    every = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    yield f"{name} needs ({', '.join(one.name for one in every if one.default is one.empty and one.kind not in stars)})"
    for place, one in enumerate(every, start=1):
        if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD):
            yield f"{name} takes {one.name} in place {place}"
        if one.kind in stars:
            yield f"{name} takes {stars[one.kind]}"
        elif one.kind != one.POSITIONAL_ONLY:
            yield f"{name} takes {one.name}={'' if one.default is one.empty else shown(one.default)}"


def members(name, kind):
    for field in dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ():
        yield f"{name} has {field.name}"
    for own in dir(kind):
        if not own.startswith("_"):
            member = getattr(kind, own)
            yield from calls(f"{name}.{own}", member) if inspect.isroutine(member) else [f"{name} has {own}"]


def commands(name, parser):
    actions = parser._actions
    needed = [a for a in actions if a.required and not isinstance(a, argparse._SubParsersAction)]
    yield f"{name} needs ({' '.join(sorted((a.option_strings or ['ARGUMENT'])[0] for a in needed))})"
    for place, action in enumerate([a for a in actions if not a.option_strings], start=1):
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in action.choices.items():
                yield from commands(f"{name} {word}", inner)
        else:
            yield from argument(f"{name} takes argument {place}", action)
    for action in actions:
        for flag in action.option_strings:
            if flag not in ("-h", "--help"):
                yield from argument(f"{name} takes {flag}", action)


def argument(promise, action):
    values = {0: "", None: " VALUE"}.get(action.nargs, f" VALUE{action.nargs}")
    usual = action.default in (None, False, argparse.SUPPRESS) and type(action.default) not in (int, float)
    yield f"{promise}{values}{'' if usual else f', by default {action.default!r}'}"
    yield from (f"{promise} {choice}" for choice in action.choices or ())


def routes():
    """A page is served under its file's name."""
    return (f"studio serves /{file.stem}" for file in Path(juryroom_studio.__file__).parent.glob("views/[!_]*.py"))


def surface():
    found = {*(f"juryroom has {name}" for name in juryroom.__all__), *commands("juryroom", build()), *routes()}
    found |= {*calls("Workspace", Workspace), *members("Workspace", Workspace)}
    found |= {f"a run takes {field.name}={field.default!r}" for field in dataclasses.fields(RunOptions)}
    for name in stats.__all__:
        thing = getattr(stats, name)
        found |= set((members if inspect.isclass(thing) else calls)(f"stats.{name}", thing))
    return found


def pinned():
    return set(PINNED.read_text(encoding="utf-8").splitlines())


def test_nothing_public_has_gone_or_changed():
    assert sorted(pinned() - surface()) == []


def test_everything_public_is_pinned():
    assert sorted(surface() - pinned()) == [], "If these are meant to stay for ever, run `python tests/test_public.py`."


def test_only_compatible_changes_keep_every_promise():
    def keeps(changed):
        return set(calls("f", lambda a, b=1, *, c=2: None)) <= set(calls("f", changed))

    assert keeps(lambda a, b=1, d=0, *, e=3, c=2: None)
    assert not any(
        map(
            keeps,
            [
                lambda a, b=1: None,
                lambda a, b=2, *, c=2: None,
                lambda z, b=1, *, c=2: None,
                lambda a, d=0, b=1, *, c=2: None,
                lambda a, *, b=1, c=2: None,
                lambda a, b=1, *, c=2, d: None,
            ],
        )
    )


if __name__ == "__main__":
    now = surface()
    PINNED.write_text("".join(f"{line}\n" for line in sorted(pinned() | now)), encoding="utf-8")
    sys.exit("\n".join(f"Broken: {line}" for line in sorted(pinned() - now)) or None)
