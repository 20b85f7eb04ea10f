"""The frame around every page: navigation, the chosen set, and refusals shown as messages."""

from importlib.resources import files

import streamlit as st

from juryroom import JuryroomError
from juryroom_studio import choices, draw, reads


def _asset(name: str) -> str:
    return (files("juryroom_studio") / name).read_text(encoding="utf-8")


def main() -> None:
    # Without an icon of its own, the browser's tab would fetch each page's from Google.
    st.set_page_config(page_title="Juryroom", page_icon=_asset("icon.svg"), layout="wide", initial_sidebar_state=230)
    st.html(f"<style>{_asset('studio.css')}</style>")
    page = st.navigation([choices.page(name) for name in choices.PAGES])
    choices.arrive(page.title)
    try:
        with st.sidebar:
            choices.pick_set(list(reads.workspace().sets().name))
            folder = reads.workspace().path
            st.html(draw.text(f"Workspace: {folder.name}", "jr-label", title=str(folder)))
        page.run()
    except JuryroomError as refusal:
        draw.refusal(refusal)
    choices.write_url()


if __name__ == "__main__":
    main()
