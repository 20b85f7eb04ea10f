"""In place of a person: the alternative annotator test."""

import pandas as pd
import streamlit as st

from juryroom import frames
from juryroom.charts.raters import rater_intervals
from juryroom.charts.style import GUIDE
from juryroom.errors import counted, listed
from juryroom.features.calibration import EPSILONS, NOT_ENOUGH, PASSED, REQUIREMENT, Alternatives, JudgeOutcome
from juryroom.workspace import Workspace
from juryroom_studio.state import choices, reads
from juryroom_studio.widgets import draw

_PEOPLE = {"experts": "Experts", "skilled": "Skilled", "crowd": "Crowd workers"}
_EPSILON_HELP = (
    "ε is the lead that a person is allowed over a judge. The dearer the people, the more is worth giving up."
)


def show(set_name: str, criterion: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = choices.one(
            "The people are",
            "epsilon",
            list(EPSILONS),
            lambda kind: f"{_PEOPLE[kind]}, ε = {EPSILONS[kind]}",
            width=220,
            help=_EPSILON_HELP,
        )
        st.caption(
            "**Could a judge take the place of one of your people?** Each person is left out in turn, and on each item "
            "whichever of the two is closer to the remaining people wins. The judge matches a person whose lead is "
            "shown to be under ε, and passes if it matches half of the people (Calderon et al. 2025).",
            width=820,
        )
    raters = choices.if_many("Judges and people", "taking_part", set_name, "Those who rated most", people=True)
    epsilon = EPSILONS[kind]
    found = reads.cached(Workspace.alternative_test, set_name, criterion=criterion, epsilon=epsilon, raters=raters)
    if found.judges.empty and raters:
        st.info("Choose a judge as well as the people.")
    elif found.judges.empty:
        draw.next_step("No judge has rated these items. Launch a run with one.", "Runs")
    elif (found.judges.status == NOT_ENOUGH).all():
        best = found.judges.sort_values("tested", ascending=False, kind="stable").iloc[0]
        st.info(
            f"Not enough labels. The test needs {REQUIREMENT}, and has {best.tested}.", icon=":material/arrow_forward:"
        )
        draw.notes(_missing(found.people[found.people.judge == best.judge]))
        choices.link("People", "Share out items", criterion=criterion, people="work")
    else:
        _results(found, criterion)
    draw.notes(found.notes)


def _results(found: Alternatives, criterion: str) -> None:
    judges, people = st.columns([2, 3], gap="medium")
    ranked = found.judges.sort_values("value", ascending=False, kind="stable")
    with judges:
        st.caption("**Each judge's verdict.** Compare judges by their wins, which include ties.")
        st.html("".join(_card(row) for row in frames.rows(ranked, JudgeOutcome)))
    with people:
        judge = choices.one("Each person's lead over", "judge", list(ranked.judge), width=260)
        own = found.people[found.people.judge == judge]
        rows = own.dropna(subset="value").assign(rater=lambda rows: rows.apply(_outcome, axis=1, result_type="reduce"))
        if len(rows):
            plot = rater_intervals(rows.assign(kind="human"), "Person's wins less the judge's", span=[0, found.epsilon])
            plot.add_vline(found.epsilon, line={"color": GUIDE, "dash": "dash"}, annotation_text="ε")
            plot.update_layout(showlegend=False)
            data = own.drop(columns="items")
            clicked = draw.figure(plot, data, "alternative", alt="Each person's lead over the judge", clickable=True)
            st.caption("The p-values are one-sided, and adjusted for the number of people. Click a mark for the items.")
            for _, person in rows[rows.rater.isin(clicked or [])].iterrows():
                title = f"Where {person.annotator} is closer to the other people than {judge} is"
                choices.open_in_review(person["items"], title, criterion=criterion)
        draw.notes(_missing(own))


def _card(judge: JudgeOutcome) -> str:
    shade = "jr-high" if judge.status == PASSED else "jr-none" if judge.status == NOT_ENOUGH else "jr-low"
    if judge.status == NOT_ENOUGH:
        detail = f"Only {judge.tested} of the people share enough questions with it."
    else:
        wins, size = judge.as_text(".0%", named=True), f"n = {judge.n:,} from {judge.sample}"
        detail = f"Matches {judge.matched} of {judge.tested} people. Wins {wins}, {size}."
    detail += f" No verdict on {counted(judge.no_verdict, 'item')}." if judge.no_verdict else ""
    about = draw.tag("div", "jr-who", draw.text(judge.judge, "jr-name"), draw.text(detail, "jr-label"))
    return draw.tag("div", "jr-level", draw.text(judge.status, f"jr-verdict {shade}", "span"), about)


def _outcome(person: pd.Series) -> str:
    if pd.isna(person.matched):
        return str(person.annotator)
    p = "p < 0.001" if person.adjusted_p < 0.001 else f"p = {person.adjusted_p:.3f}"
    return f"{person.annotator}: {'matched' if person.matched else 'not matched'}, {p}"


def _missing(people: pd.DataFrame) -> list[str]:
    """People who lack the same thing share a line."""
    untested = people[people.value.isna()].groupby("reason", sort=False).annotator
    return [f"Not tested, {listed(names)}: {reason}." for reason, names in untested]
