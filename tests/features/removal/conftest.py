import pandas as pd
import pytest

from juryroom.store.registry import TABLES

SECRET = "zebrafish"
HEADER = "question_id,question,reference,agent,answer,criterion,rater,rater_kind,value,justification"


@pytest.fixture
def rated(workspace, file):
    """Import the verdicts of two judges on two agents' answers. Each text of the `secret` questions has SECRET."""

    def load(set_name="s", questions=range(12), agents=("ant", "bee"), secret=()):
        lines = [HEADER]
        for i in questions:
            word = SECRET if i in secret else "plain"
            for agent in agents:
                for judge, every in (("strict", 2), ("kind", 5)):
                    texts = f"q{i},Which {word} thing is number {i}?,Ref {word},{agent},{agent} says {word} {i}"
                    lines.append(f"{texts},c,{judge},judge,{int((i + (agent == 'ant')) % every > 0)},As {word}")
        return workspace.import_ratings(file("\n".join(lines), f"{set_name}.csv"), set_name)

    return load


@pytest.fixture
def dump(workspace):
    """Every row of every table, apart from the records of imports and removals."""

    def read():
        with workspace._database.read() as tables:
            names = (name for name in TABLES if name not in ("imports", "removals"))
            return {name: sorted(map(str, tables.rows(f"FROM {name}"))) for name in names}

    return read


@pytest.fixture
def holding(workspace, dump):
    """The tables and files that have a word. DuckDB may compress text, so the bytes alone would not tell."""

    def find(word=SECRET):
        files = [path for path in workspace.path.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]
        return [name for name, rows in dump().items() if word in str(rows)] + [path.name for path in files]

    return find


@pytest.fixture
def asked(workspace):
    def save(*texts, set_name="s"):
        workspace.save_questions(pd.DataFrame({"question": texts, "references": "Yes"}), set_name)

    return save


@pytest.fixture
def run(workspace, server):
    def launch(set_name="s", agents=("openai/agent",), judges=("openai/kind",)):
        return workspace.run(set_name, agents=agents, judges=judges, base_url=server.url)

    return launch
