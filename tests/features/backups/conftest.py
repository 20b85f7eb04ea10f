import pandas as pd
import pytest

from juryroom import Workspace


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def filled(tmp_path):
    """A workspace whose set `s` has these questions."""

    def make(*questions, folder="workspace"):
        workspace = Workspace(tmp_path / folder)
        workspace.save_questions(pd.DataFrame({"question": questions, "references": "Yes"}), "s")
        return workspace

    return make
