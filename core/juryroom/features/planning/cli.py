"""The commands that size a study."""

from typing import Annotated, Literal

from cyclopts import Parameter

from juryroom.cli.app import UsageError, command
from juryroom.cli.figures import rounded
from juryroom.cli.flags import Opened, Positive, ScopeFlags
from juryroom.cli.output import about, note, note_each, show, table
from juryroom.errors import JuryroomError
from juryroom.features.planning.planning import GOALS, Labelling, Study
from juryroom.features.scores.pilot import TITLES
from juryroom.frames import records


@command("power")
def _power(
    *,
    workspace: Opened,
    effect: Annotated[float | None, Parameter(metavar="D")] = None,
    n: Positive | None = None,
    sd: Annotated[float | None, Parameter(metavar="S")] = None,
    paired: bool = False,
    correlation: Annotated[float | None, Parameter(metavar="R")] = None,
    rate: Annotated[float | None, Parameter(metavar="P")] = None,
    discordant: Annotated[float | None, Parameter(metavar="S")] = None,
    power: Annotated[float | None, Parameter(metavar="P")] = None,
    alpha: Annotated[float, Parameter(metavar="A")] = 0.05,
    curve: bool = False,
) -> None:
    """The questions needed for an effect, the smallest effect for a size, or the power for both.

    Args:
        effect: The difference in mean score or pass rate.
        n: The questions that each agent answers.
        sd: Scores: one agent's standard deviation over questions.
        paired: Both agents answer the same questions.
        correlation: Paired scores: between the two agents'.
        rate: Unpaired pass/fail: the rate that D is added to.
        discordant: Paired pass/fail: the share that just one passes.
        power: By default, 0.8.
        alpha: The two-sided level.
        curve: Also the figures for smaller and larger studies.
    """
    study = workspace.power(
        effect=effect,
        n=n,
        power=power,
        paired=paired,
        alpha=alpha,
        sd=sd,
        correlation=correlation,
        rate=rate,
        discordant=discordant,
    )
    lines = [f"{GOALS[study.solved]}, by the {way}: {figure}" for way, figure in study.figures().items()]
    if study.warning:
        note(f"Caution: {study.warning}.")
    _answer(study, "\n".join([str(study), *lines]), curve=curve)


@command("labels-needed")
def _labels_needed(
    *,
    workspace: Opened,
    width: Annotated[float, Parameter(metavar="W")],
    kappa: Annotated[float, Parameter(metavar="K")],
    shares: Annotated[str, Parameter(metavar="S,T")] = "0.5,0.5",
    weights: Literal["none", "linear", "quadratic"] | None = None,
    curve: bool = False,
) -> None:
    """The labels that give kappa an interval of some width.

    Args:
        width: Of the 95% interval, end to end.
        kappa: The agreement expected.
        shares: Of each verdict, in order.
        weights: Kappa's. By default, none.
        curve: Also the labels for other widths.
    """
    try:
        numbers = [float(share) for share in shares.split(",")]
    except ValueError:
        raise UsageError("--shares must be numbers with commas between them, such as 0.2,0.8.") from None
    found = workspace.labels_needed(width, kappa=kappa, shares=numbers, weights=weights)
    _answer(found, str(found), curve=curve)


def _answer(found: Study | Labelling, words: str, *, curve: bool) -> None:
    value = found.to_json() if isinstance(found, Study) else dict(vars(found))
    if curve:
        value["curve"] = rows = records(found.curve())
        words += f"\n\n{table([rounded(row) for row in rows], '')}"
    show(value, words)


@command("pilot")
def _pilot(a: str, b: str, /, *, workspace: Opened, scope: ScopeFlags) -> None:
    """The spread of two agents' scores, as the flags that `power` needs."""
    pilot = workspace.pilot(a, b, scope.set_name, **scope.selection)
    note_each(pilot.notes)
    value: dict[str, object] = {"criterion": pilot.criterion, "a": pilot.a, "b": pilot.b, "notes": pilot.notes}
    value |= {name: figure.to_json() | about(figure) for name, figure in pilot.figures.items()}
    rows = [{"figure": TITLES[name], "95% interval": e, "warning": e.warning} for name, e in pilot.figures.items()]
    lines = [table(rows, ""), ""]
    for kind, paired in {"paired": True, "unpaired": False}.items():
        try:
            design = value[kind] = pilot.design(paired=paired)
        except JuryroomError as refusal:
            value[kind] = None
            note(f"No {kind} design. {refusal}")
        else:
            flags = ["--paired"] * paired + [f"--{name}={design[name]}" for name in TITLES if name in design]
            lines.append(f"{kind.capitalize()}: juryroom power --effect D {' '.join(flags)}")
    show(value, "\n".join(lines).rstrip())
