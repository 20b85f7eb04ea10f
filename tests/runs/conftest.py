import pandas as pd
import pytest

from juryroom.models import retries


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
