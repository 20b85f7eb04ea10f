"""An agent's score over its versions, and what one change fixed and broke."""

from typing import NamedTuple

import pandas as pd
import streamlit as st

from juryroom import frames
from juryroom.charts.history import history_plot
from juryroom.domain import versions as names
from juryroom.domain.records import ORIGINAL
from juryroom.errors import counted
from juryroom.features.scores import Change, History, source
from juryroom.workspace import Workspace
from juryroom_studio.pages.results import answers
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw, refusals, score_parts

_ONE_VERSION = "No agent has two versions here yet. Change an agent's prompt, settings or code, and run it again."
_REPEATS = 2
# A setting of more characters is shown with its changed words marked.
_SHORT = 40
_PICKER = choices.Look(width=200, label_visibility="collapsed")


class _Moved(NamedTuple):
    question_id: str
    question: str
    formality: str
    references: list[str]
    points: list[str]
    flips: bool
    before_score: float
    after_score: float
    before_item_score: float
    after_item_score: float
    before_answer: str
    after_answer: str


def show(set_name: str, scope: choices.Scope) -> None:
    every = reads.cached(Workspace.agent_versions, set_name)
    if not (several := {agent: own for agent, own in every.items() if len(own) > 1}):
        st.info(_ONE_VERSION)
        _join(set_name, every)
        return
    # An agent filter would read as a version that was never run.
    scope = {**scope, "agents": None}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        agent = choices.one("Agent", "history", several.keys(), width=260, label_visibility="collapsed")
        own = several[agent]
        titles = {name: _title(name, own) for name in own}
        before, after = _two_versions(titles)
        _join(set_name, every)
    found = reads.cached(Workspace.agent_history, own[0], set_name, **scope)
    change = reads.cached(Workspace.version_change, before, after, set_name, **scope)
    chart, figures = st.columns([1, 3])
    with chart:
        _chart(found, titles)
    with figures:
        _table(found, titles)
        score_parts.finding(change.sentence, "" if change.difference.value is None else change.figures)
    _noise(set_name, scope, change)
    if access.can_edit():
        _settings(set_name, change, titles)
    if change.difference.value is not None:
        for column, name, rows in zip(st.columns(2), ("Fixed", "Broken"), (change.fixed, change.broken), strict=True):
            with column:
                _questions(set_name, change, name, rows, titles)
    scored = found.versions[found.versions.value.notna()]
    cautions = [*score_parts.cautions(found.versions, "agent"), *found.notes, *change.notes]
    caution = [f"Caution: {change.difference.warning}."] if change.difference.warning else []
    draw.notes(dict.fromkeys(filter(None, [source(scored), *cautions, *caution])))


def _title(name: str, versions: list[str]) -> str:
    """Just the number, unless agents with different names have been joined."""
    one_name = len({names.split(one)[0] for one in versions}) == 1
    return f"v{names.numbered(name)[1]}" if one_name else name


def _two_versions(titles: dict[str, str]) -> tuple[str, str]:
    """The newest and the one before it, until others are chosen. A version that is new to this browser comes first."""
    own, key = list(titles), f"newest_{choices.set_name()}_{next(iter(titles))}"
    if st.session_state.setdefault(key, own[-1]) != own[-1]:
        st.session_state[key] = own[-1]
        choices.put("after")
    earlier, later = st.container(width="content"), st.container(width="content")
    if (chosen := choices.get("after")) != st.session_state.get("history_after", chosen):
        choices.put("before")
    with later:
        after = choices.one("To", "after", {name: f"to {titles[name]}" for name in own[:0:-1]}, **_PICKER)
    st.session_state.history_after = [after]
    with earlier:
        offered = {name: f"from {titles[name]}" for name in reversed(own[: own.index(after)])}
        return choices.one("From", "before", offered, **_PICKER), after


def _join(set_name: str, every: dict[str, list[str]]) -> None:
    agents = list(dict.fromkeys(names.split(name)[0] for own in every.values() for name in own))
    if not access.can_edit() or len(agents) < 2:
        return
    with st.popover("Join agents as versions", icon=":material/link:"), refusals.shown():
        about = "For agents with different names, such as imported ones. Save one alone to part it again."
        chosen = st.multiselect("The agents, oldest first", agents, help=about, select_all=False, width=420)
        if st.button("Save", disabled=not chosen):
            reads.workspace().set_agent_versions(chosen, set_name)
            choices.put("history", chosen[0])
            st.rerun()


def _chart(found: History, titles: dict[str, str]) -> None:
    plot = history_plot(found.versions, list(titles.values()), list(found.differences.alike), found.title)
    alt = "The score of each version, with its 95% interval"
    if clicked := draw.figure(plot, found.versions, "history", alt=alt, clickable=True):
        choices.put("after", clicked[0] if clicked[0] != next(iter(titles)) else list(titles)[1])
        st.rerun()


def _table(found: History, titles: dict[str, str]) -> None:
    rows = pd.DataFrame(found.in_words()).assign(Version=list(titles.values()))[::-1]
    st.dataframe(rows, hide_index=True, row_height=28, height=176 if len(rows) > 5 else "content")
    if not found.differences.alike.all():
        st.caption("In the chart, a dashed rule parts versions whose scores do not rest on the same things.")


def _noise(set_name: str, scope: choices.Scope, change: Change) -> None:
    """What weakens the comparison, and the run that would mend it."""
    said = [f"They were not asked alike: {change.unlike}."] if change.unlike and change.noise else []
    whole = scope["run"] is None and scope["raters"] is None
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if change.unlike and not whole:
            said.append("Choose all runs and all raters to see all that is stored.")
        elif whole and access.can_edit() and (change.unlike or (change.noise and not change.flips)):
            _offer(set_name, change)
        if words := " ".join([*said, change.noise]).strip():
            draw.words(words)


def _offer(set_name: str, change: Change) -> None:
    """Counting the calls takes seconds on a large set, so it waits for the click."""
    label, repeats = ("Make them comparable", 1) if change.unlike else ("Ask each question again", _REPEATS)
    offer = st.popover(label, type="primary" if change.unlike else "secondary", key="history_run", on_change="rerun")
    if not offer.open:
        return
    versions, workspace = [change.before, change.after], reads.workspace()
    with offer, refusals.shown():
        forecast = workspace.forecast_versions(versions, set_name, criterion=change.criterion, repeats=repeats)
        draw.notes([str(forecast), *forecast.notes])
        if st.button("Launch", type="primary", icon=":material/play_arrow:", disabled=not forecast.calls):
            workspace.run_versions(versions, set_name, criterion=change.criterion, repeats=repeats, wait=False)
            st.switch_page(choices.page("Runs"))


def _settings(set_name: str, change: Change, titles: dict[str, str]) -> None:
    changed = reads.cached(Workspace.version_diff, change.before, change.after, set_name)
    long, short = [], []
    for name, (old, new) in changed.items():
        title = name.replace("_", " ").capitalize()
        if name == "instructions" or max(len(old), len(new)) > _SHORT:
            long.append(
                draw.side_by_side(old, new, *(f"{title}, {titles[one]}" for one in (change.before, change.after)))
            )
        else:
            short.append(f"{title}: from {old or 'not set'} to {new or 'not set'}")
    line = " · ".join(short) if changed else "No settings to compare: answers from a file come without any."
    st.html("".join(long) + (draw.text(line) if line else ""))


def _questions(set_name: str, change: Change, name: str, rows: pd.DataFrame, titles: dict[str, str]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(f"{name}: {counted(len(rows), 'question')}", width="content", anchor=False)
        key = f"review_{name}"
        if st.button("Open in Review", icon=":material/gavel:", key=key, type="tertiary", disabled=rows.empty):
            answers.review(rows, f"{name} from {change.before} to {change.after}", change.criterion)
    # Those that never flip by themselves say the most about the change.
    rows = rows.sort_values("flips", kind="stable")
    shown = answers.paged(rows, set_name, change.criterion, f"{name}_{change.before}_{change.after}")
    sides = titles[change.before], titles[change.after]
    st.html("".join(_question(row, *sides) for row in frames.rows(shown, _Moved)) or "<p></p>")


def _question(row: _Moved, before: str, after: str) -> str:
    alone = (row.before_score, row.after_score) == (row.before_item_score, row.after_item_score)
    about = [
        "Also flips between repeats" if row.flips else "",
        "" if alone else f"Means {row.before_score:.3g} and {row.after_score:.3g}",
        "" if row.formality == ORIGINAL else f"Wording: {row.formality}",
        f"Reference: {' | '.join(row.references)}" if row.references else "",
    ]
    line, asked = " · ".join(filter(None, about)), row.question or row.question_id
    cards = (
        score_parts.card(f"{before} · score {row.before_item_score:.3g}", row.before_answer, "No answer in words"),
        score_parts.card(f"{after} · score {row.after_item_score:.3g}", row.after_answer, "No answer in words"),
    )
    heading = draw.text(asked, "jr-name jr-line", title=asked) + draw.text(line, "jr-label jr-line", title=line)
    return heading + answers.points(row.points) + draw.tag("div", "jr-row", *cards)
