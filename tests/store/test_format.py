"""What users have stored depends on these values. To change one, add a migration that converts the data."""

import json
import lzma
from pathlib import Path

import pytest

from juryroom import Workspace
from juryroom.domain.records import Outcome, Question, digest
from juryroom.frames import records
from juryroom.models import specs
from juryroom.store.answers import Answer, Item
from juryroom.store.database import FILE_NAME
from juryroom.store.migrations import MIGRATIONS


def test_released_migrations_are_never_edited():
    digests = [digest(migration.split()) for migration in MIGRATIONS]
    assert digests == [
        "7d60c0b297bcd0fe",
        "4323a5d612548c8d",
        "31b3e74084bf9a93",
        "234dbbcd7c96efbe",
        "04efbe4e128b87e5",
        "cdde4309c875252d",
        "2b08e8f05d4697af",
    ]


def test_ids_come_out_as_they_were_stored():
    question = Question("k", "Text?", ("b", "a"), ("a", "b"), "Context", ("t",), {"formal": "Pray?"})
    answer = Answer(question.variant_id("formal"), "agent", 1, Outcome("answered", "Yes"))
    item = Item("version", answer.variant_id, question.basis, answer.id)
    assert (answer.variant_id, question.basis) == ("7daccd81397d474b", "4e42fc8f38edf8cd")
    assert (answer.id, item.id) == ("dcb16da121748262", "551625b57c912922")


def test_a_models_identity_has_only_the_settings_that_were_given():
    stored = {"name": "openai/x", "kind": "served", "source": "openai/x", "prompts": specs.PROMPTS}
    assert specs.parse("openai/x", "agent").to_json() == stored


@pytest.mark.parametrize("number", [1, 2, 3, 4, 5])
def test_a_workspace_of_an_earlier_format_opens_whole(tmp_path, number):
    """formats/N.duckdb.xz was written by the release of format N, and N.json holds what that release exported."""
    saved = Path(__file__).parent / "formats" / str(number)
    then = json.loads(saved.with_suffix(".json").read_bytes())
    (tmp_path / FILE_NAME).write_bytes(lzma.decompress(saved.with_suffix(".duckdb.xz").read_bytes()))
    workspace = Workspace(tmp_path)
    for name, rows in then["exports"].items():
        kind, set_name = name.split()
        getattr(workspace, f"export_{kind}")(tmp_path / "out.json", set_name)
        now = json.loads((tmp_path / "out.json").read_bytes())
        assert [{column: row[column] for column in rows[0]} for row in now] == rows

    assert {name: workspace.rubric(name) for name in then.get("rubrics", ())} == then.get("rubrics", {})

    assert {item: len(workspace.calls(item, "saved")) for item in then.get("calls", ())} == then.get("calls", {})
    assert {saved.name: saved.definition for saved in workspace.models().itertuples()} == then.get("judges", {})

    for method, rows in then.get("frames", {}).items():
        now = json.loads(json.dumps(records(getattr(workspace, method)(set_name="audited")), default=str))
        assert [{column: row[column] for column in rows[0]} for row in now] == rows

    if "templates" in then:
        assert workspace.templates("drawn") == then["templates"]
        assert [one.name for one in workspace.indicators("audited").indicators] == ["experts"]

    # No server is at that address: the run must find every call already stored. The rule has a new version.
    run = workspace.run(
        "quiz", agents=["openai/agent"], judges=["openai/kind", "rule/contains"], base_url=then["base_url"]
    )
    assert (run.state, run.done) == ("done", 9)
    assert "rule/contains (v2)" in workspace.disagreements("quiz", agreed=True).verdicts[0]
    assert workspace.save_questions(workspace.questions("quiz"), "quiz").unchanged == 2
