"""The frame around every page: navigation, the chosen set, who you are, and refusals shown as messages."""

from importlib.resources import files

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from juryroom.defaults import DEMO_SETS
from juryroom.errors import counted, listed
from juryroom_studio.state import access, choices, navigation, reads, switching, unsaved
from juryroom_studio.widgets import draw, refusals

# Streamlit makes each change of the address a step in the browser's history, so that Back would not leave the page.
_ONE_STEP_A_PAGE = """<script>
history.pushState = (state, title, address) => {
  const samePage = new URL(address, location).pathname === location.pathname;
  History.prototype[samePage ? "replaceState" : "pushState"].call(history, state, title, address);
};
</script>"""


def _asset(name: str) -> str:
    return (files("juryroom_studio.app") / name).read_text(encoding="utf-8")


def _navigate() -> StreamlitPage:
    """A page that is not offered is not among them, so no address can run it."""
    offered = {
        group: [choices.page(t) for t in titles if access.offered(t)] for group, titles in navigation.GROUPS.items()
    }
    return st.navigation({group: pages for group, pages in offered.items() if pages}, expanded=True)


def _say_who() -> None:
    """A guest sees their name. The host sees the workspace's, and the way back to a fresh demo."""
    if not access.can_edit():
        name = access.guest_name()
        st.html(draw.text(f"You are {name}, a guest" if name else "Read-only", "jr-label"))
        return
    folder = reads.workspace().path
    st.html(draw.text(f"Workspace: {folder.name}", "jr-label", title=str(folder)))
    if choices.set_name() in DEMO_SETS and st.button("Reset the demo", icon=":material/restart_alt:", type="tertiary"):
        _reset()


def _say_hidden(page: str) -> None:
    """A live round has no private items for the host either."""
    set_name = choices.set_name()
    if access.can_edit() or not set_name or page == "Live round":
        return
    if count := reads.guest().hidden(set_name):
        st.caption(
            f"Hidden here: {counted(count, 'private question')}. Every count and figure is for the other questions "
            "alone, and may differ from that of the whole set."
        )


@st.dialog("Reset the demo")
def _reset() -> None:
    found = reads.workspace().reset_demo(dry_run=True)
    if found.sets:
        draw.words(
            f"This puts {listed(found.sets)} back as shipped. Every label, ruling, run and edit in them is deleted "
            "for good. Your other sets, rubrics, agents and annotators stay."
        )
    if found.note:
        draw.words(found.note)
    if found.sets and st.button("Delete and reset", type="primary"):
        with refusals.shown():
            with st.spinner("Loading the demo"):
                reads.workspace().reset_demo()
            for set_name in found.sets:
                unsaved.forget(set_name)
            kept = {name: choices.get(name) for name in ("set", "as")}
            switching.move_on()
            st.session_state.chosen = kept
            st.rerun()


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
                st.container(key="history").html(_ONE_STEP_A_PAGE, unsafe_allow_javascript=True)
                choices.pick_set(list(reads.workspace().sets().name))
                _say_who()
            _say_hidden(page.title)
            page.run()
        choices.write_url()


if __name__ == "__main__":
    main()
