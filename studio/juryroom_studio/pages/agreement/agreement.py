"""Agreement: how far the raters agree, and where each one errs. Only the view that is shown is worked out."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from juryroom import JuryroomError, Workspace
from juryroom.charts.grids import confusion_matrix
from juryroom.charts.kappa import pair_heat_map
from juryroom.charts.raters import rater_intervals, verdict_shares
from juryroom.domain.estimate import Estimate
from juryroom.domain.estimates import estimate_frame, estimates_in
from juryroom.errors import counted, listed
from juryroom.features.agreement import LEVELS, STATISTICS, WEIGHTS, Agreement, Alphas, Confusion, describe_weights
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw

BY_SCALE = "by scale"
_AC1 = "Gwet's AC1, for skewed verdicts"
_TRUTH_HELP = "`people` is the verdict of most of them, or their median on a graded scale, without the rater's own."
_TO_CONFUSION = "Click a mark for that rater's confusion matrix."


@dataclass(frozen=True)
class Chosen:
    set_name: str
    scope: choices.Scope
    level: str | None
    weights: str | None

    def review(self, items: Sequence[str], title: str, raters: Sequence[str] | None = None) -> None:
        choices.open_in_review(items, title, criterion=self.scope["criterion"], raters=raters or self.scope["raters"])

    def review_disputes(self, raters: Sequence[str], title: str) -> None:
        scope = self.scope | {"raters": list(raters)}
        disputes = reads.cached(Workspace.disagreements, self.set_name, **scope, settled=True)
        self.review(list(disputes["item"]), title, raters)


def pairs(chosen: Chosen) -> None:
    top, heading = st.container(), st.container(horizontal=True, vertical_alignment="center")
    with heading:
        names = {BY_SCALE: "The scale's usual figure"} | STATISTICS
        wanted = choices.one("Figure", "statistic", names, width=210, label_visibility="collapsed")
    statistic = None if wanted == BY_SCALE else wanted
    found = reads.cached(
        Workspace.agreement,
        chosen.set_name,
        **chosen.scope,
        level=chosen.level,
        weights=chosen.weights,
        statistic=statistic,
    )
    with top:
        _headline(found)
    name = STATISTICS[found.statistic]
    variant = {"kappa": f", {describe_weights(found.weights)}", "alpha": f", {found.level}"}
    title = name + variant.get(found.statistic, "")
    signed = found.statistic != "raw"
    chance = " 0 is chance, and 1 full agreement." if signed else ""
    heading.caption(f"**{title}, for each pair.**{chance} Click a cell to review its disputes.")
    if found.pairs.empty:
        advice = "Add a judge, import ratings, or widen the filter."
        st.info(f"Agreement needs two raters with verdicts on these items. {advice}")
        return
    plot = pair_heat_map(found.pairs, list(found.raters.rater), found.skewed, title, signed=signed)
    data = pd.concat([found.pairs.assign(statistic=found.statistic), found.skewed.assign(statistic="ac1")])
    data = data.astype({"agree": "Int64"})
    if pair := draw.figure(plot, data, "pairs", alt=f"{name} for each pair of raters", clickable=True):
        chosen.review_disputes(pair, f"Where {pair[0]} and {pair[1]} differ, or one gave no verdict")
    if len(found.skewed):
        st.caption("Where one verdict makes up over 80%, kappa can be low although the raters seldom differ. See AC1.")
    _below_pairs(found)


def confusion(chosen: Chosen) -> None:
    found = _confusion(chosen)
    choices.put("rater", found.rater)
    choices.put("truth", found.truth)
    matrix, figures = st.columns([3, 2], gap="medium")
    with matrix:
        with st.container(horizontal=True):
            choices.one("Rater", "rater", found.raters)
            choices.one("Taken as the truth", "truth", found.truths, help=_TRUTH_HELP)
        plot = confusion_matrix(found.cells, found.rater, found.truth)
        data = found.cells.drop(columns="items").assign(rater=found.rater, held_against=found.truth)
        clicked = draw.figure(plot, data, "confusion", alt="Items by the two verdicts that they got", clickable=True)
        st.caption("The framed cells agree. Click a cell to review its items.")
    with figures:
        errors = zip(found.errors.error, found.errors["count"], estimates_in(found.errors), strict=True)
        shares = {f"{_sentence(error)}: {count:,} of {share.n:,}": share for error, count, share in errors}
        band = f": {found.band}" if found.band else ""
        kappa = {f"Cohen's kappa, {describe_weights(found.weights)}{band}": found.kappa}
        _tiles(shares | kappa | {"Raw agreement": found.raw, _AC1: found.ac1}, {*shares, "Raw agreement"}, found.notes)
    if clicked:
        [items] = found.cells["items"][(found.cells.truth == clicked[0]) & (found.cells.verdict == clicked[1])]
        if items:
            chosen.review(items, f"{found.truth}: {clicked[0]} · {found.rater}: {clicked[1]}")
        st.rerun()


def versus_people(chosen: Chosen) -> None:
    found = reads.cached(Workspace.versus_people, chosen.set_name, **chosen.scope, level=chosen.level)
    if not found.baseline.n and not found.raters.n.any():
        st.info(f"There is nothing to hold the judges against: {found.baseline.reason}. Import people's ratings.")
    else:
        st.caption(
            "**Does a judge agree with a person as well as another person does?** Each judge is held against one "
            f"person at a time, as the people are. The shaded band is the people's interval. {_TO_CONFUSION}"
        )
        _alphas(found, "People with each other", "human", "versus-people", span=[0])
    draw.notes(found.notes)


def leniency(chosen: Chosen) -> None:
    found = reads.cached(Workspace.leniency, chosen.set_name, **chosen.scope)
    if found.raters.empty:
        st.info("No rater has a verdict on these items. Widen the filter.")
        return
    st.caption("**How each rater uses the scale.** Click a part of a bar to review its items.")
    plot = verdict_shares(found.counts, ordered=found.ordered)
    data = found.counts.drop(columns="items")
    if clicked := draw.figure(plot, data, "verdicts", alt="Each rater's share of every verdict", clickable=True):
        [items] = found.counts["items"][(found.counts.rater == clicked[0]) & (found.counts.verdict == clicked[1])]
        chosen.review(items, f"{clicked[0]}: {clicked[1]}")
    if found.raters.value.notna().any():
        st.caption(
            f"**Leniency:** how much higher a rater scores the same items than {found.against} do. "
            f"No rater is held against itself. {_TO_CONFUSION}"
        )
        plot = rater_intervals(found.raters, f"Difference from {found.against}, in {found.unit}", span=[0])
        clicked = draw.figure(plot, found.raters, "leniency", alt="Each rater's leniency", clickable=True)
        _to_confusion(clicked, found.raters)
    draw.notes((*_cautions(found.raters, "leniency"), *found.notes))


def left_out(chosen: Chosen) -> None:
    found = reads.cached(Workspace.left_out, chosen.set_name, **chosen.scope, level=chosen.level)
    if len(found.raters) < 3:
        st.info("Leaving one rater out needs three raters.")
        return
    st.caption(
        "**Alpha with each rater left out.** A mark to the right of the line is a rater without whom the others agree "
        f"better. That makes it different, not wrong. {_TO_CONFUSION}"
    )
    _alphas(found, "None left out", None, "left-out")
    draw.notes(found.notes)


def repeats(chosen: Chosen) -> None:
    found = reads.cached(Workspace.self_agreement, chosen.set_name, **chosen.scope, level=chosen.level)
    if found.alpha.empty:
        draw.next_step("No judge was asked twice about these items. Launch a run with Judges' repeats above 1.", "Runs")
        return
    st.caption(
        "**Does a judge give the same verdict when it is asked again?** A judge can be steady and still wrong. "
        "Click a mark to review the items on which it changed."
    )
    charts = {
        "repeats-alpha": (found.alpha, f"Krippendorff's alpha over repeats, {found.level}"),
        "repeats-raw": (found.raw, "Share of two repeats that give the same verdict"),
    }
    for name, (frame, title) in charts.items():
        if clicked := draw.figure(rater_intervals(frame, title, span=(0, 1)), frame, name, alt=title, clickable=True):
            [own] = frame.repeats[frame.rater == clicked[0]]
            chosen.review_disputes(own, f"Where {clicked[0]} changed its verdict, or gave none")
    changes = (
        f"Asked {len(own)} times, {judge} changed on {changed:,} of {counted(n, 'item')}."
        for judge, own, changed, n in found.raw[["rater", "repeats", "changed", "n"]].to_numpy()
    )
    draw.notes((*changes, *_cautions(found.alpha, "alpha"), *found.notes))


def _headline(found: Agreement) -> None:
    figures = {f"Krippendorff's alpha, {found.level}": found.alpha, "Fleiss' kappa, unweighted": found.fleiss}
    count = f"{found.settled:,} of {found.disputed:,}"
    settled = "Disagreements settled", count, "Rulings change scores, never agreement."
    _tiles({**figures, "Raw agreement": found.raw, _AC1: found.ac1}, {"Raw agreement"}, found.notes, settled)


def _below_pairs(found: Agreement) -> None:
    explained = found.pairs.dropna(subset="reason")
    lacks = explained.value.isna().map({True: "Undefined", False: "No interval"})
    reasons = dict.fromkeys(f"{lack} where {reason}." for lack, reason in zip(lacks, explained.reason, strict=True))
    draw.notes((*reasons, *(f"* {_sentence(warning)}." for warning in found.pairs.warning.dropna().unique())))
    with st.expander("The pairs as a table"):
        columns = {"a": "Rater", "b": "With", "agree": "Same verdict"}
        band = {"band": "Band"} if found.statistic == "kappa" else {}
        draw.estimates(found.pairs, columns | band, f"{STATISTICS[found.statistic]} (95% interval)")
        if len(found.skewed):
            draw.estimates(found.skewed, {"a": "Rater", "b": "With"}, "Gwet's AC1 (95% interval)")
    if found.raters.value.notna().any():
        st.subheader("The raters beside your rulings")
        st.caption("Rulings fall on disputed items, so these shares are not the raters' accuracy on the whole set.")
        columns = {"rater": "Rater", "kind": "Kind", "rated": "Verdicts", "no_verdict": "No verdict"}
        draw.estimates(found.raters, columns, "Share of rulings matched (95% interval)")


def _tiles(
    figures: Mapping[str, Estimate | None], shares: Collection[str], notes: Sequence[str], *more: tuple[str, str, str]
) -> None:
    """A tile for each figure that applies, in percent for the `shares`. Their warnings join the notes below."""
    tiles, warnings = [], {}
    for title, estimate in figures.items():
        if estimate is None:
            continue
        form = ".1%" if title in shares else "z.2f"
        if estimate.value is None:
            tiles.append((title, "undefined", _sentence(estimate.reason or "")))
            continue
        figure = f"{estimate.value:{form}}{'*' if estimate.warning else ''}"
        ends = _sentence(estimate.interval_text(form, named=True))
        tiles.append((title, figure, f"{ends}\nn = {estimate.n:,} from {estimate.sample}"))
        if estimate.warning:
            warnings[estimate.warning] = f"* {_sentence(estimate.warning)}."
    draw.tiles(*tiles, *more)
    draw.notes((*warnings.values(), *notes))


def _confusion(chosen: Chosen) -> Confusion:
    """With as much of the remembered rater and truth as these items allow."""
    rater, truth = (next(iter(choices.get(name)), None) for name in ("rater", "truth"))
    name, scope, weights = chosen.set_name, chosen.scope, chosen.weights
    for against in (truth, None):
        with suppress(JuryroomError):
            return reads.cached(Workspace.confusion, name, **scope, weights=weights, rater=rater, truth=against)
    return reads.cached(Workspace.confusion, name, **scope, weights=weights)


def _alphas(found: Alphas, baseline: str, kind: str | None, name: str, span: Sequence[float] = ()) -> None:
    first = estimate_frame([({"rater": baseline, "kind": kind}, found.baseline)], ["rater", "kind"])
    rows = pd.concat([first, found.raters], ignore_index=True)
    title = f"Krippendorff's alpha, {found.level}"
    plot = rater_intervals(rows, title, baseline=True, span=span)
    _to_confusion(draw.figure(plot, rows, name, alt=f"{title}, for each rater", clickable=True), found.raters)
    draw.notes(_cautions(rows, "alpha"))


def _to_confusion(clicked: list[str] | None, raters: pd.DataFrame) -> None:
    if clicked:
        if clicked[0] in set(raters.rater):
            choices.put("figure", "confusion")
            choices.put("rater", clicked[0])
            choices.put("truth")
        st.rerun()


def _cautions(rows: pd.DataFrame, figure: str) -> tuple[str, ...]:
    """Why a row has no figure or no interval, and what qualifies it. Rows that share the words share a line."""
    lacks = rows.value.isna().map({True: f"no {figure}: ", False: "no interval: "}) + rows.reason
    lines = []
    for mark, words in (("", lacks), ("* ", rows.warning)):
        for said in words.dropna().unique():
            names = rows.rater[words.isin([said])]
            lines.append(f"{mark}{_sentence(said)}." if len(names) == len(rows) else f"{mark}{listed(names)}: {said}.")
    return tuple(lines)


def _sentence(words: str) -> str:
    return words[0].upper() + words[1:]


def _method(label: str, name: str, options: tuple[str, ...]) -> str | None:
    chosen = choices.one(label, name, [BY_SCALE, *options])
    return None if chosen == BY_SCALE else chosen


VIEWS = {
    "pairs": ("Rater by rater", pairs),
    "confusion": ("Confusion matrix", confusion),
    "people": ("Judges and people", versus_people),
    "leniency": ("Leniency", leniency),
    "left-out": ("Each left out", left_out),
    "repeats": ("Repeats", repeats),
}

if (set_name := choices.rated_set()) is None:
    st.title("Agreement")
    draw.needs_ratings("Agreement needs verdicts from two raters.")
else:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Agreement", width=150)
        scope = choices.scope(set_name)
        with st.popover("Method"):
            level = _method("Alpha's level of measurement", "level", LEVELS)
            weights = _method("Kappa's weights", "weights", WEIGHTS)
    shown = choices.tab("figure", {name: title for name, (title, _) in VIEWS.items()})
    # A container of its own, so that one view's charts do not linger while the next is worked out.
    with st.container(key=f"agreement_{shown}"):
        VIEWS[shown][1](Chosen(set_name, scope, level, weights))
