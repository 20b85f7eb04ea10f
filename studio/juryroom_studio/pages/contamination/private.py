"""Private split: who has been sent the private questions, and the canary."""

import streamlit as st

from juryroom.workspace import Workspace
from juryroom_studio.pages.contamination.probes import offered_models
from juryroom_studio.state import reads
from juryroom_studio.widgets import draw, findings, refusals


def show(set_name: str) -> None:
    private = (reads.cached(Workspace.questions, set_name, split="private", archived=gone) for gone in (False, True))
    if not any(map(len, private)):
        draw.next_step(
            "Not checked: the set has no private question. Those in the private split stay out of exports and "
            "reports, and this page records who has been sent them.",
            "Questions",
        )
        return
    found = reads.workspace().private_split(set_name)
    findings.show(found.findings)
    if len(sent := found.exposures):
        st.subheader("Who has been sent them")
        days = {end: sent[end].str[:16].str.replace("T", " ") for end in ("first", "last")}
        table = sent.assign(**days).rename(columns={"purposes": "for"})
        st.dataframe(table.rename(columns=str.capitalize), hide_index=True)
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
    with st.container(horizontal=True, vertical_alignment="bottom"):
        model = st.selectbox("Model", offered_models(), None, accept_new_options=True, help=draw.MODEL_HELP, width=360)
        asked = st.button("Ask for the canary", disabled=model is None)
    if asked and model:
        with refusals.shown(), st.spinner("Asking"):
            reads.workspace().ask_canary(model, set_name)
            st.rerun()
