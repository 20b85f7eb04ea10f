"""How results look in a notebook and in a terminal. What draws them loads only when one is shown."""

from dataclasses import is_dataclass
from typing import Protocol

import pandas as pd

ESTIMATE_COLUMNS = frozenset({"value", "low", "high", "n", "reason", "questions", "method", "warning", "clusters"})


class _Printer(Protocol):
    def text(self, words: str) -> None: ...


def as_html(result: object) -> str:
    from juryroom.display import drawing, views

    return drawing.html(views.blocks(result))


def as_text(result: object) -> str:
    from juryroom.display import drawing, views

    return drawing.plain(views.blocks(result))


def _pretty(result: object, printer: _Printer, cycle: bool) -> None:
    printer.text(as_text(result))


class Figures(pd.DataFrame):
    """A data frame that shows its estimates on their intervals. What is made from it is a plain data frame."""

    _repr_html_, _repr_pretty_, __str__ = as_html, _pretty, as_text


class Results(list[object]):
    _repr_html_, _repr_pretty_ = as_html, _pretty


def displayable(result: object) -> object:
    """A method's result, with the methods that Jupyter and `print` look for.

    A result's class gets them as it is first returned, so that no feature has to know of notebooks.
    """
    if isinstance(result, pd.DataFrame):
        has_findings = "status" in result and ("evidence" in result or "findings" in result)
        return Figures(result) if has_findings or ESTIMATE_COLUMNS.issubset(result.columns) else result
    if isinstance(result, list) and result and is_dataclass(result[0]):
        return Results(map(displayable, result))
    if is_dataclass(result) and not hasattr(result, "_repr_html_"):
        methods: dict[str, object] = {"_repr_html_": as_html, "_repr_pretty_": _pretty}
        for name, method in (methods | ({} if summary(result) else {"__str__": as_text})).items():
            setattr(type(result), name, method)
    return result


def summary(result: object) -> str:
    """The sentence in which a result sums itself up, if it does."""
    return "" if type(result).__str__ in (object.__str__, as_text) else str(result)
