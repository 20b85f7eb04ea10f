"""Calibration: can the judges be trusted, and what are the scores once their errors are corrected?"""

from collections.abc import Callable

import streamlit as st

from juryroom import JuryroomError
from juryroom.features.labels import BATCH, SPOT_CHECK
from juryroom.features.scores import Aim, Progress, usual_precision
from juryroom.workspace import Workspace
from juryroom_studio.pages.calibration import alternative, biases, corrected, gate, improve
from juryroom_studio.state import access, choices, reads
from juryroom_studio.widgets import draw

VIEWS = {
    "gate": ("The gate", gate.show),
    "corrected": ("Corrected scores", corrected.show),
    "spot-checks": ("Spot-checks", gate.spot_checks),
    "biases": ("Bias checks", biases.show),
    "alternative": ("In place of a person", alternative.show),
    "improve": ("Improve a judge", improve.show),
}
_AIMS = {"within": "Each score within", "apart": "Tell two agents apart", "judge": "Test a judge"}


def show_aim(set_name: str, criterion: str) -> None:
    """What to label for, what that will take, and the button that starts it."""
    with st.container(border=True):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        stored = _progress(set_name, criterion, {})
        with row:
            aim: Aim = _chosen_aim(set_name, criterion, stored) if access.can_edit() else {}
            _label_button(set_name, criterion, aim)
        if found := _progress(set_name, criterion, aim) if aim else stored:
            words = found.sentence if aim and isinstance(found, Progress) else str(found)
            st.html(draw.text(words, "jr-text", role="status"))


def _progress(set_name: str, criterion: str, aim: Aim) -> Progress | JuryroomError | None:
    try:
        return reads.cached(Workspace.aim, set_name, criterion=criterion, **aim)
    except JuryroomError as refusal:
        return refusal


def _chosen_aim(set_name: str, criterion: str, stored: object) -> Aim:
    """The aim in the boxes. They start at the stored aim, and are stored when labelling starts."""
    before: Aim = stored.aim if isinstance(stored, Progress) else {}
    scores = reads.cached(Workspace.scores, set_name, criterion=criterion).dropna(subset="value")
    agents = list(scores.sort_values("value", ascending=False, kind="stable").agent)
    judges = list(reads.cached(Workspace.gate, set_name, criterion=criterion, judges=None, brief=True).judge)
    judges += [judge] if (judge := before.get("judge")) and judge not in judges else []
    possible = {"within": len(agents) > 0, "apart": len(agents) > 1, "judge": len(judges) > 0}
    if not (kinds := [kind for kind in _AIMS if possible[kind]]):
        return {}

    def one(label: str, options: list[str], start: object, describe: Callable[[str], str] = str) -> str:
        place = options.index(start) if start in options else 0
        key = f"aim_{set_name}_{criterion}_{label}"
        return str(st.selectbox(label, options, place, describe, key=key, width=230))

    kind = one("Aim", kinds, next(iter(before), None), _AIMS.__getitem__)
    if kind == "judge":
        return {"judge": one("Judge", judges, before.get("judge"))}
    if kind == "apart":
        a, b = before.get("apart") or agents[:2]
        first = one("Agent", agents, a)
        return {"apart": (first, one("From", [agent for agent in agents if agent != first], b))}
    span = float(scores.highest.iloc[0] - scores.lowest.iloc[0])
    start, key = before.get("within") or usual_precision(scores), f"aim_{set_name}_{criterion}_within"
    ends = min(span / 200, start), max(span / 2, start)
    return {"within": st.number_input("Plus or minus", *ends, start, span / 100, "%g", key=key, width=160)}


def _label_button(set_name: str, criterion: str, aim: Aim) -> None:
    """Leads to the audit, with enough items drawn."""
    drawn = reads.cached(Workspace.drawn, set_name, criterion=criterion)
    waiting, workspace = int(drawn.waiting.sum()), reads.workspace()
    if not (access.can_label() if waiting else access.can_edit()):
        return
    kind = "of the spot-check" if (drawn.purpose[drawn.waiting] == SPOT_CHECK).all() else "waiting"
    if st.button(f"Label the {waiting:,} {kind}" if waiting else f"Label {BATCH}", type="primary"):
        if aim and isinstance(_progress(set_name, criterion, aim), Progress):
            workspace.set_aim(set_name, criterion=criterion, **aim)
        if waiting or (found := workspace.draw(set_name, count=BATCH, criterion=criterion)).waiting:
            choices.put("mode", "audit")
            st.switch_page(choices.page("Review"))
        st.toast(str(found))


if (chosen := choices.rated_set()) is None:
    st.title("Calibration")
    draw.needs_ratings("There is no judge to test yet.")
else:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Calibration", width=190)
        criterion = choices.pick_criterion(chosen, width=220)
    titles = {name: title for name, (title, _) in VIEWS.items() if name != "improve" or access.can_edit()}
    shown = choices.tab("calibration", titles)
    if shown in ("gate", "corrected", "spot-checks"):
        show_aim(chosen, criterion)
    with st.container(key=f"calibration_{shown}"):
        VIEWS[shown][1](chosen, criterion)
