"""What users have stored depends on these values. To change one, add a migration that converts the data."""

import json
import lzma
from pathlib import Path

import duckdb
import pytest

from juryroom import Workspace
from juryroom.domain.messages import Message, ToolCall, from_json
from juryroom.domain.records import Outcome, Question, digest
from juryroom.frames import records
from juryroom.models import specs
from juryroom.store import questions
from juryroom.store.answers import Answer, Item
from juryroom.store.database import FILE_NAME
from juryroom.store.migrations import MIGRATIONS

FORMATS = Path(__file__).parent / "formats"


def unpacked(folder, number):
    """formats/N.duckdb.xz was written by the release of format N, and N.json holds what that release exported."""
    (folder / FILE_NAME).write_bytes(lzma.decompress((FORMATS / f"{number}.duckdb.xz").read_bytes()))
    return json.loads((FORMATS / f"{number}.json").read_bytes())


def stored(folder, *queries):
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH '{folder / FILE_NAME}' AS stored (READ_ONLY); USE stored")
        return [connection.execute(sql).fetchall() for sql in queries]


def assert_same_exports(workspace, then, out):
    for name, rows in then["exports"].items():
        kind, set_name = name.split()
        getattr(workspace, f"export_{kind}")(out, set_name)
        now = json.loads(out.read_bytes())
        assert [{column: row[column] for column in rows[0]} for row in now] == rows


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
    then = unpacked(tmp_path, number)
    workspace = Workspace(tmp_path)
    assert_same_exports(workspace, then, tmp_path / "out.json")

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


IDS = (
    "SELECT id, basis FROM questions ORDER BY ALL",
    "SELECT id, question_id FROM variants ORDER BY ALL",
    "SELECT id, variant_id, agent_id, text FROM answers ORDER BY ALL",
    "SELECT id, answer_id, other_answer_id, basis FROM items ORDER BY ALL",
    "SELECT item_id, criterion_id, rater_id, value FROM ratings ORDER BY ALL",
    "SELECT id FROM agents UNION ALL SELECT id FROM raters UNION ALL SELECT id FROM criteria ORDER BY ALL",
    "SELECT id FROM runs ORDER BY ALL",
)


@pytest.mark.parametrize("number", [1, 2, 3, 4, 5, 6])
def test_an_upgrade_keeps_every_id_and_todays_code_makes_the_same(tmp_path, number):
    unpacked(tmp_path, number)
    before = stored(tmp_path, *IDS)
    workspace = Workspace(tmp_path)
    with workspace._database.read() as tables:
        for set_id in questions.set_names(tables):
            for version in questions.latest(tables, set_id).values():
                question = version.question
                assert (version.id, question.basis) in before[0]
                assert all((question.variant_id(level), version.id) in before[1] for level in question.wordings)
        items = tables.rows(
            "SELECT id, question_id, variant_id, basis, answer_id, other_answer_id, key, point FROM items"
        )
    assert [Item(*fields).id for _, *fields in items] == [id_ for id_, *_ in items]
    assert stored(tmp_path, *IDS) == before
    assert all(before)


def test_a_stored_react_answer_gets_its_tool_steps_cost_and_time_and_is_not_asked_again(tmp_path):
    then = unpacked(tmp_path, 6)
    [calls] = stored(tmp_path, "SELECT cost, seconds FROM calls WHERE repeat IS NOT NULL ORDER BY question")
    workspace = Workspace(tmp_path)
    assert_same_exports(workspace, then, tmp_path / "out.json")
    [(plain, with_tools)] = stored(tmp_path, "SELECT messages, cost, seconds FROM answers ORDER BY text DESC")
    assert [plain[1:], with_tools[1:]] == calls
    assert (plain[0], with_tools[1]) == ("", pytest.approx(3 * (7 * 0.001 + 3 * 0.002)))
    assert from_json(with_tools[0]) == (
        Message("assistant", calls=(ToolCall("calculator", '{"expression": "1 / 0"}', "call_1"),)),
        Message("tool", "ZeroDivisionError('division by zero')", name="calculator", call_id="call_1", error=True),
        Message("assistant", calls=(ToolCall("calculator", '{"expression": "6 * 7"}', "call_2"),)),
        Message("tool", "42", name="calculator", call_id="call_2"),
        Message("assistant", "42 “sure”"),
    )

    # No server is at that address, so a call would fail.
    workspace.consent()
    everything = (*IDS, "SELECT count(*) FROM calls")
    before = stored(tmp_path, *everything)
    run = workspace.run("tools", agents=["solver"], judges=["openai/kind"], base_url=then["base_url"])
    assert (run.state, run.failed) == ("done", 0)
    assert stored(tmp_path, *everything) == before
