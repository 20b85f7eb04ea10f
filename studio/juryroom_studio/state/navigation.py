"""The studio's pages, as the sidebar groups them."""

from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

GROUPS = {
    "": {"Overview": ":material/checklist:"},
    "Prepare": {
        "Questions": ":material/help:",
        "Variants": ":material/compare_arrows:",
        "Rubrics": ":material/rule:",
        "Agents and judges": ":material/smart_toy:",
        "Plan": ":material/straighten:",
    },
    "Run and review": {
        "Runs": ":material/play_circle:",
        "Review": ":material/gavel:",
        "Live round": ":material/co_present:",
        "People": ":material/group:",
    },
    "Analyse": {
        "Results": ":material/leaderboard:",
        "Formality": ":material/record_voice_over:",
        "Agreement": ":material/grid_view:",
        "Calibration": ":material/verified:",
        "Contamination": ":material/policy:",
        "Validity": ":material/target:",
    },
    "Keep": {"Workspace": ":material/folder:"},
}
PAGES = {title: icon for group in GROUPS.values() for title, icon in group.items()}
_FILES = {"Agents and judges": "models", "Live round": "live"}


def page(title: str) -> StreamlitPage:
    name = _FILES.get(title, title.lower())
    file = Path(__file__).parents[1] / "pages" / name / f"{name}.py"
    return st.Page(file, title=title, icon=PAGES[title], default=title == "Questions")
