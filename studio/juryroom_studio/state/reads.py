"""The workspace as this browser may see it, and the slow reads from it, cached until its data changes."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar, cast

import streamlit as st

from juryroom import JuryroomError
from juryroom.features.team import OUT_OF_ORDER, PERSONAL, Guest
from juryroom.workspace import Workspace
from juryroom_studio.state import access, switching

P = ParamSpec("P")
Result = TypeVar("Result")


def workspace() -> Workspace:
    """For anyone but the host it is a guest's view, which refuses most methods.

    A download's callable runs outside any browser's session and so is not the host: take the workspace before it.
    """
    return switching.shown() if access.can_edit() else as_workspace(guest())


def as_workspace(view: Guest) -> Workspace:
    """A guest's view answers to the workspace's methods, or refuses them. Its type cannot say so."""
    return cast(Workspace, view)


def guest() -> Guest:
    """The view of someone who is not the host."""
    visitor = access.visitor()
    if access.login and visitor is None:
        raise JuryroomError("You are no longer signed in here. Reload the page to join again.")
    browser = visitor.browser if visitor else None
    try:
        return switching.shown().as_guest(access.guest_name(), browser=browser)
    except JuryroomError:
        raise JuryroomError(OUT_OF_ORDER) from None


def cached(method: Callable[Concatenate[Workspace, P], Result], /, *arguments: P.args, **options: P.kwargs) -> Result:
    """What a method such as `Workspace.scores` gives for this browser."""
    name = method.__name__
    # Looking the method up first refuses a guest whatever the cache holds.
    bound, person = getattr(workspace(), name), access.guest_name() if name in PERSONAL else None
    found: Result = _call(bound, (view(), person, workspace().revision()), name, arguments, options)
    return found


def view() -> tuple[str, bool]:
    """Part of every cache's key, so that the host's results never reach a guest."""
    return str(switching.shown().path), access.can_edit()


@st.cache_data(max_entries=32, show_spinner="Working out the figures")
def _call(
    _method: Callable[..., Result], state: object, name: str, arguments: tuple[object, ...], options: dict[str, object]
) -> Result:
    return _method(*arguments, **options)
