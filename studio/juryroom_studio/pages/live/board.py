"""What the room sees: who has answered, how the verdicts fell, and the agreement so far."""

from collections.abc import Sequence

from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimates_in
from juryroom.domain.scales import fold
from juryroom.features.review import Case, verdict_html
from juryroom.features.team import LiveAgreement, LiveRound
from juryroom.frames import records
from juryroom_studio.widgets.draw import tag, text

_HEADING = "Agreement so far: how often each one's verdict is the same as a person's blind one"
_METHOD = "The intervals are 95%. Alpha allows for chance: 0 is guessing, 1 is perfect."


def answered(round_: LiveRound, present: Sequence[str]) -> str:
    done = set(map(fold, round_.answered))
    waiting = list({fold(name): name for name in present if fold(name) not in done}.values())
    count = f"{len(done)} of {len(done) + len(waiting)}" if waiting else len(done) or "Nobody"
    chips = [text(f"✓ {name}", "jr-chip jr-person", "span") for name in round_.answered]
    chips += [text(name, "jr-chip jr-awaited", "span") for name in waiting]
    return tag("div", "jr-chips", text(f"{count} answered", "jr-name", "span", role="status"), *chips)


def tally(case: Case) -> str:
    """A card for each verdict that was given, with the people first."""
    scale, given = case.criterion.scale, records(case.ratings)
    values = sorted({one["value"] for one in given if one["value"]}, key=scale.number, reverse=True)
    columns = []
    for value in [*values, None]:
        if not (own := [one for one in given if one["value"] == value]):
            continue
        people = sum(one["rater_kind"] == "human" for one in own)
        heading = verdict_html(value, scale) if value else text("no verdict", "jr-verdict jr-none", "span")
        counts = text(f"{people} {'person' if people == 1 else 'people'}", "jr-name", "span")
        ruled = text("Ruled", "jr-chip jr-ruling", "span") if value is not None and value == case.ruling else ""
        chips = (_chip(one) for one in sorted(own, key=lambda one: one["rater_kind"] != "human"))
        columns.append(tag("section", "jr-card", tag("div", "jr-chips", heading, counts, ruled, *chips)))
    apart = case.ruling is not None and case.ruling not in values
    ruling = text(f"Ruled: {scale.label(str(case.ruling))}.", "jr-text jr-ruled") if apart else ""
    return ruling + tag("div", "jr-row jr-tally", *columns)


def figures(found: LiveAgreement) -> str:
    titles = ["People with each other", *found.raw.rater[1:]]
    tiles = map(_tile, titles, estimates_in(found.raw), estimates_in(found.alpha))
    warned = [f"Caution: {warning}." for warning in found.raw.warning.dropna().unique()[:1]]
    notes = text(" ".join([_METHOD, *found.notes, *warned]), "jr-label jr-task")
    return text(_HEADING, "jr-label") + tag("div", "jr-row jr-agreement", *tiles) + notes


def _chip(rating: dict[str, str]) -> str:
    kind = rating["rater_kind"]
    if kind == "human":
        return text(rating["rater"], "jr-chip jr-person", "span")
    about = filter(None, ["" if kind in rating["rater"] else kind, "B first" if rating["order"] == "BA" else ""])
    return tag("span", "jr-chip", text(f"{rating['rater']} ", "", "span"), text(" · ".join(about), "jr-label", "span"))


def _tile(title: str, raw: Estimate, alpha: Estimate) -> str:
    if raw.value is None:
        lines = [text(f"Undefined: {raw.reason}", "jr-label jr-absent")]
    else:
        ends, corrected = raw.interval_text(".0%"), alpha.as_text("z.2f", why=alpha.value is None)
        share = text(f"{raw.value:.0%} ", "jr-figure", "span") + text(f"n = {raw.n:,}", "jr-label", "span")
        lines = [tag("div", "", share), text(ends, "jr-label"), text(f"Alpha {corrected}", "jr-label")]
    return tag("section", "jr-card", text(title, "jr-name"), *lines)
