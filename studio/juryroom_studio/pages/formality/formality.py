"""Formality: whether an agent's score depends on the wording."""

from typing import NamedTuple

import streamlit as st

from juryroom import frames
from juryroom.charts.grids import question_grid
from juryroom.charts.intervals import dot_plot
from juryroom.domain.records import ORIGINAL
from juryroom.errors import counted
from juryroom.features.scores import FINDINGS, Formality, source
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import blind, draw, score_parts, trust

WORST = {ORIGINAL: "original wording", "levels": "worst of its wordings", "repeats": "worst of as many repeats"}
NAMES = {"agent": "Agent", "level": "Level"}
TESTS = NAMES | {"apart": "Beyond chance", "p": "p", "p_holm": "Holm's p"}
MOST_SENTENCES = 3
SHARES = {"gap": ("A flip is a gap of", ["50", "25", "10"]), "margin": ("Steady is a change within", ["5", "2", "10"])}


class Flip(NamedTuple):
    question_id: str
    level: str
    share: float
    references: list[str]
    original: str
    variant: str
    original_answer: str
    answer: str
    original_score: float
    score: float


def with_thresholds(usual: Formality, set_name: str, scope: choices.Scope) -> Formality:
    with st.popover("Method"):
        percents = {
            name: choices.one(label, name, options, "{}% of the scale".format)
            for name, (label, options) in SHARES.items()
        }
    low, high = score_parts.ends(usual.scores)
    gap, margin = (
        None if n == SHARES[name][1][0] else float(high - low) * int(n) / 100 for name, n in percents.items()
    )
    return reads.cached(Workspace.formality, set_name, **scope, gap=gap, margin=margin) if gap or margin else usual


def sentences(found: Formality) -> None:
    ordered = found.findings.sort_values("finding", key=lambda kinds: kinds.map(FINDINGS.index), kind="stable")
    with st.container(gap="xsmall"):
        for sentence in ordered.sentence[:MOST_SENTENCES]:
            score_parts.finding(sentence)
    if len(rest := ordered[MOST_SENTENCES:]):
        tally = ", ".join(f"{kind} for {n}" for kind, n in rest.finding.value_counts(sort=False).items())
        with st.expander(f"{counted(len(rest), 'more agent')}: {tally}"):
            draw.notes(rest.sentence)


def by_level(found: Formality, set_name: str, scope: choices.Scope) -> None:
    left, right = st.columns(2)
    levels, ends = list(found.scores.level.unique()), score_parts.ends(found.scores)
    with left:
        plot = dot_plot(found.scores, "Score, with 95% interval", rows="agent", series="level", ends=ends)
        clicked = draw.figure(plot, found.scores, "score-by-level", alt="Each agent's score by level", clickable=True)
    with right:
        title = "Level minus original, with 95% interval"
        plot = dot_plot(found.differences, title, rows="agent", series="level", order=levels)
        alt = "Each level's paired difference from the original"
        clicked = draw.figure(plot, found.differences, "level-differences", alt=alt, clickable=True) or clicked
    if clicked:
        agent, level = clicked
        score_parts.review(set_name, scope, f"{agent}, {level} wording", agents=[agent], formality=[level])
    st.caption(
        "Each difference is paired by question. With many agents and levels some interval will miss 0 by chance, so "
        "the sentences go by Holm's correction over all of them. Click a dot to read the answers."
    )
    draw.notes((source(found.scores), *score_parts.cautions(found.differences, "agent", "level"), *found.notes))
    with st.expander("The figures as tables"):
        draw.estimates(found.differences, TESTS, "Level minus original (95% interval)")
        draw.estimates(found.scores, NAMES | {"unscored": "Unscored"}, "Score (95% interval)")


def flip_shares(found: Formality, set_name: str, scope: choices.Scope) -> None:
    flips = found.flips.assign(row=found.flips.agent + ", " + found.flips.level)
    flips["series"] = flips.between.map({"wordings": "original against this level", "repeats": "identical repeats"})
    plot = dot_plot(flips, "Share of questions that flip, with 95% interval", rows="row", series="series", ends=[0, 1])
    alt = "The share of questions that flip between wordings, and between repeats"
    if clicked := draw.figure(plot, found.flips, "flips", alt=alt, clickable=True):
        choices.put("agent", flips.agent[flips.row == clicked[0]].iloc[0])
        choices.put("wording", "questions")
        st.rerun()
    pass_fail = score_parts.is_pass_rate(set_name, scope)
    flip = "a pass against a fail" if pass_fail else f"two scores at least {found.gap:g} apart"
    st.caption(
        f"A flip is {flip}. An agent that answers at random, or a judge that does, "
        "flips between identical repeats too: only what lies beyond that is due to wording. Click a dot for more."
    )
    draw.notes((*score_parts.cautions(flips, "series", "row"), *found.notes))
    with st.expander("The figures as tables"):
        draw.estimates(found.flips, NAMES | {"between": "Between"}, "Share (95% interval)")
        draw.estimates(found.excess, TESTS, "Between wordings minus between repeats (95% interval)")


def worst_case(found: Formality, set_name: str, scope: choices.Scope) -> None:
    worst, ends = found.worst.assign(series=found.worst.over.map(WORST)), score_parts.ends(found.scores)
    plot = dot_plot(worst, "Mean over questions, with 95% interval", rows="agent", series="series", ends=ends)
    if clicked := draw.figure(plot, found.worst, "worst-case", alt="Each agent's worst case", clickable=True):
        choices.put("agent", clicked[0])
        choices.put("wording", "questions")
        st.rerun()
    st.caption(
        "The worst case takes each question's lowest score, from one answer to each wording. The lowest of several "
        "tries is low by chance alone, so hold it against the worst of as many repeats of the original."
    )
    draw.notes((*score_parts.cautions(worst, "series", "agent"), *found.notes))
    with st.expander("The figures as a table"):
        draw.estimates(worst, {"agent": "Agent", "series": "Figure"}, "Score (95% interval)")


def questions(found: Formality, set_name: str, scope: choices.Scope) -> None:
    agent = choices.one("Agent", "agent", list(found.findings.agent), width=300)
    flips = reads.cached(Workspace.flips, agent, set_name, **scope, gap=found.gap)
    ids = flips.cells.question_id.unique()
    # A column has room for one digit, or half as many for a decimal.
    length = 48 if flips.cells.score.dropna().isin(range(10)).all() else 24
    pages = -(-len(ids) // length)
    page = st.pagination(pages, key=f"grid_{agent}_{pages}") if pages > 1 else 1
    plot = question_grid(flips.cells[flips.cells.question_id.isin(ids[(page - 1) * length : page * length])])
    alt = "The agent's score on each question at each level"
    if clicked := draw.figure(plot, flips.cells, "questions-by-level", alt=alt, clickable=True):
        score_parts.review(set_name, scope, f"{agent} on question {clicked[0]}", agents=[agent], questions=clicked[:1])
    st.caption(
        f"{counted(len(ids), 'question')}, those that change most first. A dash has no scored answer. "
        "Click a cell to read that question's answers."
    )
    if flips.answers.empty:
        st.info("No question flips between the original and another wording.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(counted(len(flips.answers), "flip"), width="content")
        if st.button("Open these in Review", icon=":material/gavel:"):
            items = flips.answers[["original_item", "item"]].to_numpy().ravel()
            choices.open_in_review(items, f"The answers of {agent} that flip", criterion=flips.criterion)
    st.caption(
        "A flip can be the judge's slip, or a variant that changed the meaning. Read some before you blame the agent."
    )
    shown = blind.paged(flips.answers, ["original_item", "item"], set_name, flips.criterion, f"flips_{agent}")
    st.html("".join(flipped(row) for row in frames.rows(shown, Flip)) or "<p></p>")


def flipped(row: Flip) -> str:
    how_often = [] if row.share == 1 else [f"flips in {row.share:.0%} of the pairings of its repeats"]
    answers = (
        score_parts.card(f"Answer to the original · score {row.original_score:.3g}", row.original_answer),
        score_parts.card(f"Answer to the {row.level} wording · score {row.score:.3g}", row.answer),
    )
    top = score_parts.heading(row.question_id, *how_often, references=row.references)
    return top + draw.side_by_side(row.original, row.variant, ORIGINAL, row.level) + draw.tag("div", "jr-row", *answers)


VIEWS = {
    "scores": ("Score by level", by_level),
    "flips": ("Flips", flip_shares),
    "worst": ("Worst case", worst_case),
    "questions": ("Questions and answers", questions),
}

if (chosen := choices.rated_set()) is None:
    st.title("Formality")
    draw.next_step("Formality needs rated answers to variants. Launch a run, or open the demo.", "Variants", "Runs")
else:
    with (header := st.container(horizontal=True, vertical_alignment="bottom")):
        st.title("Formality", width=150)
        in_view = choices.scope(chosen, without=["formality"])
    has_variants = reads.cached(Workspace.filters, chosen)["formality"] != [ORIGINAL]
    result = reads.cached(Workspace.formality, chosen, **in_view) if has_variants else None
    if result is None or result.differences.empty:
        draw.next_step("No answer to a variant is rated here. Add variants, then launch a run.", "Variants", "Runs")
    else:
        with header:
            result = with_thresholds(result, chosen, in_view)
        trust.strip(chosen, in_view["criterion"], in_view["raters"])
        sentences(result)
        view = choices.tab("wording", {name: title for name, (title, _) in VIEWS.items()})
        VIEWS[view][1](result, chosen, in_view)
