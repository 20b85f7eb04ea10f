import pandas as pd
import pytest

from juryroom.models.providers import retries


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(retries, "_BACKOFF", lambda state: 0)


@pytest.fixture
def ask(workspace):
    """Add questions to the set `s`: these texts, or this many."""

    def add(questions, **columns):
        texts = [f"Question {n}?" for n in range(questions)] if isinstance(questions, int) else questions
        workspace.save_questions(pd.DataFrame({"question": texts, "reference": "gold", **columns}), "s")

    return add


@pytest.fixture
def run(workspace, server):
    def launch(**options):
        return workspace.run(
            "s", **{"agents": ["openai/agent"], "judges": ["openai/kind"], "base_url": server.url, **options}
        )

    return launch


@pytest.fixture
def served(server):
    """The settings of a saved agent or judge on the scripted server."""
    return lambda model, **more: {"model": f"openai/{model}", "base_url": server.url, **more}


@pytest.fixture
def answers(workspace, tmp_path):
    def stored():
        workspace.export_answers(tmp_path / "answers.json", "s")
        return pd.read_json(tmp_path / "answers.json", dtype=False)

    return stored


@pytest.fixture
def calls(workspace):
    """Those behind the set's first item."""
    return lambda: workspace.calls(workspace.disagreements("s", agreed=True)["item"][0], "s")
