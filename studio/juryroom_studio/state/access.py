"""What the person at this browser may do. Pages ask so as not to offer what the workspace would refuse."""

import streamlit as st

from juryroom_studio.server.login import VISITOR, Login, Visitor

# Any other page is the host's alone.
_GUEST_PAGES = (
    "Overview", "Questions", "Plan", "Review", "Live round",
    "Results", "Formality", "Agreement", "Calibration", "Contamination", "Validity",
)  # fmt: skip
# These quote a corpus, or are about the private questions.
_HOST_VIEWS = {"Contamination": ("overlap", "private", "templates")}

# Set once, before the server starts.
login: Login | None = None
read_only = False


def visitor() -> Visitor | None:
    """Who logged in at this browser. None if the studio has no login, or outside a script run."""
    return login.visitor(str(st.user.get(VISITOR))) if login else None


def can_edit() -> bool:
    """True for the host, unless the studio is read-only. Everyone else has a guest's view of the workspace."""
    return not read_only and (login is None or bool((found := visitor()) and found.host))


def can_label() -> bool:
    return can_edit() or guest_name() is not None


def guest_name() -> str | None:
    """The only name under which a guest may label."""
    found = visitor()
    return found.name if found and not (found.host or read_only) else None


def offered(page: str, view: str = "") -> bool:
    for_guests = page in _GUEST_PAGES and view not in _HOST_VIEWS.get(page, ())
    return can_edit() or for_guests or (page == "People" and can_label())
