"""The shape of every figure."""

from dataclasses import dataclass, field, fields

from juryroom.errors import counted


@dataclass(frozen=True)
class Estimate:
    """A figure with its interval, from `n` items that belong to `questions` questions.

    When the figure is undefined `value` is None, and when only the interval is, `low` and `high` are.
    Either way `reason` says why. `warning` qualifies a figure that is defined but easy to misread.
    If the interval resamples `clusters` of questions, that names them, as in "15 conversations".
    """

    value: float | None
    low: float | None
    high: float | None
    n: int
    reason: str | None = None
    questions: int = 0
    method: str = ""
    warning: str | None = None
    clusters: str = field(default="", kw_only=True)

    @property
    def sample(self) -> str:
        """Such as "121 questions", or "121 questions in 15 conversations"."""
        return counted(self.questions, "question") + (f" in {self.clusters}" if self.clusters else "")

    def plain(self) -> "Estimate":
        """Without the fields that a subclass adds."""
        return Estimate(**{one.name: getattr(self, one.name) for one in fields(Estimate)})

    def to_json(self) -> dict[str, float | int | str | None]:
        return {"value": self.value, "low": self.low, "high": self.high, "n": self.n, "reason": self.reason}

    def interval_text(self, form: str = "z.3f", *, named: bool = False, why: bool = True) -> str:
        """Such as "0.610 to 0.750", after "95% interval" if `named`. Without one it says so, and by default `why`."""
        if self.low is None or self.high is None:
            return f"no interval: {self.reason}" if why else "no interval"
        ends = range_text(self.low, self.high, form)
        return f"95% interval {ends}" if named else ends

    def as_text(self, form: str = "z.3f", *, named: bool = False, why: bool = True, unit: str = "") -> str:
        """The value with its `interval_text`, such as "0.680 (0.610 to 0.750)". Given what `n` counts, that too."""
        if self.value is None:
            return f"undefined ({self.reason})" if why else "undefined"
        size = f"; {counted(self.n, unit)}" if unit else ""
        return f"{self.value:{form}} ({self.interval_text(form, named=named, why=why)}{size})"

    def __str__(self) -> str:
        return f"{self.as_text()}, n = {self.n:,}" + (f" from {self.clusters}" if self.clusters else "")

    def _repr_html_(self) -> str:
        """For Jupyter."""
        from juryroom.domain.elements import tag, text

        test = "" if (p := getattr(self, "p", None)) is None else f", p = {p:.3g}"
        about = "; ".join(filter(None, [self.method, self.warning]))
        return tag("div", "", text(f"{self}{test}", "", "b"), text(about, "", style="opacity: 0.75"))


def range_text(low: float, high: float, form: str = "z.3f") -> str:
    return f"{low:{form}} to {high:{form}}"
