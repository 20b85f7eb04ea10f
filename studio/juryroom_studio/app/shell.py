"""The frame around every page: navigation, the chosen set, and refusals shown as messages."""

from importlib.resources import files

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from juryroom_studio.app import guest_notes
from juryroom_studio.state import access, choices, reads, switching
from juryroom_studio.widgets import refusals


def _asset(name: str) -> str:
    return (files("juryroom_studio.app") / name).read_text(encoding="utf-8")


def _navigate() -> StreamlitPage:
    """A page that is not offered is not among them, so no address can run it."""
    offered = {
        group: [choices.page(t) for t in titles if access.offered(t)] for group, titles in choices.GROUPS.items()
    }
    return st.navigation({group: pages for group, pages in offered.items() if pages}, expanded=True)


def main() -> None:
    # Without an icon of its own, the browser's tab would fetch each page's from Google.
    st.set_page_config(page_title="Juryroom", page_icon=_asset("icon.svg"), layout="wide", initial_sidebar_state=230)
    st.html(f"<style>{_asset('studio.css')}</style>")
    page = _navigate()
    if "page" not in st.session_state and not access.can_edit():
        # The list behind such a link may be the host's, with a private question in its title.
        st.query_params.pop("list", None)
        if access.guest_name() and not page.url_path and not st.query_params:
            st.switch_page(choices.page("Live round"))
    with refusals.shown():
        reads.workspace()
        switching.follow()
        choices.arrive(page.title)
        with refusals.shown():
            with st.sidebar:
                choices.pick_set(list(reads.workspace().sets().name))
                guest_notes.sidebar()
            guest_notes.say_hidden(page.title)
            page.run()
        choices.write_url()


if __name__ == "__main__":
    main()
