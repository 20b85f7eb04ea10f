"""Private split: who has been sent the private questions, and the canary."""

import streamlit as st

from juryroom import JuryroomError
from juryroom.features.contamination import PrivateSplit
from juryroom.models.specs import OFFERED
from juryroom.workspace import Workspace
from juryroom_studio.state import reads
from juryroom_studio.widgets import draw, findings

_COLUMNS = {
    "provider": "Provider", "where": "Where", "model": "Model", "purposes": "For", "questions": "Questions",
    "confirmed": "Confirmed", "first": "First", "last": "Last", "ids": "Ids",
}  # fmt: skip


def show(set_name: str) -> None:
    if not any(
        len(reads.cached(Workspace.questions, set_name, split="private", archived=gone)) for gone in (False, True)
    ):
        draw.next_step(
            "Not checked: the set has no private question. Those in the private split stay out of exports and "
            "reports, and this page records who has been sent them.",
            "Questions",
        )
        return
    found: PrivateSplit = reads.workspace().private_split(set_name)
    findings.show(found.findings)
    if len(sent := found.exposures):
        st.subheader("Who has been sent them")
        days = {end: sent[end].str[:16].str.replace("T", " ") for end in ("first", "last")}
        st.dataframe(sent.assign(**days).rename(columns=_COLUMNS), hide_index=True)
        st.caption(
            "A question is put on record just before it is sent, and confirmed once a call or a result is stored. "
            "A server on this machine may still pass requests on. Times are UTC."
        )
    st.subheader("Canary")
    st.code(found.canary, language=None, width="content")
    st.caption(
        "Exports and studies that hold a private question carry this string, and agents never see it. "
        "Search a corpus for it, or see whether a model can complete it from its first half."
    )
    saved = reads.workspace().models()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        offered = [*saved.name[saved.role == "agent"], *OFFERED["agent"]]
        model = st.selectbox("Model", offered, None, accept_new_options=True, help=draw.MODEL_HELP, width=360)
        asked = st.button("Ask for the canary", disabled=model is None)
    if asked and model:
        try:
            with st.spinner("Asking"):
                reads.workspace().ask_canary(model, set_name)
        except JuryroomError as refusal:
            draw.refusal(refusal)
        else:
            st.rerun()
