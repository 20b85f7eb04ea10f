"""What every public method of a workspace does around its own work."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from juryroom import arguments
from juryroom.display import displayable
from juryroom.display.progress import ProgressLine, in_notebook
from juryroom.errors import Ambiguous

Class = TypeVar("Class", bound=type)

_PAUSED = "Paused. All that was done is stored, and the same call goes on from there."
_FLAGS = 'In Python, --column A=B is columns={"A": "B"}, and another flag is a keyword, as in people=["Ana", "Ben"].'


def public_methods(cls: Class) -> Class:
    """Have each check its arguments, show its progress in a notebook, and return a result that displays there."""
    for name in (name for name in dir(cls) if not name.startswith("_") or name == "__init__"):
        member = inspect.getattr_static(cls, name)
        if isinstance(member, classmethod):
            setattr(cls, name, classmethod(_public(member.__func__)))
        elif inspect.isfunction(member):
            setattr(cls, name, _public(member))
    return cls


def _public(method: Callable[..., object]) -> Callable[..., object]:
    @wraps(method)
    def call(self: object, /, *given: object, **named: object) -> object:
        positional, keywords = arguments.checked(method, given, named)
        if job_in_notebook := in_notebook() and "on_progress" in inspect.signature(method).parameters:
            keywords["on_progress"] = keywords.get("on_progress") or ProgressLine()
        try:
            return displayable(method(self, *positional, **keywords))
        except Ambiguous as doubt:
            doubt.__notes__ = [_FLAGS]
            raise
        except KeyboardInterrupt as interrupt:
            # It is raised on, so that later cells do not run on half the results. IPython shows this for its traceback.
            if job_in_notebook:
                vars(interrupt)["_render_traceback_"] = lambda: [_PAUSED]
            raise

    return call
