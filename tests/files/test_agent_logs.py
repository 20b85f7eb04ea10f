import contextlib
import copy
import gzip
import io
import json

import pytest

from agent_logs import CHAT, EPISODE, LOGS, atif, healthbench, inspect, swe_agent, tau, tau_second
from juryroom import JuryroomError
from juryroom.domain.chat_formats import read_messages
from juryroom.domain.messages import Message, ToolCall
from juryroom.files import limits
from juryroom.files.logs import read_log, tool_of
from juryroom.files.message_cells import messages_in

FIGURES = ("input_tokens", "output_tokens", "cost", "seconds")


def upload(content, name="log.json"):
    source = io.BytesIO(content if isinstance(content, bytes) else json.dumps(content).encode())
    source.name = name
    return source


def rows(content, **options):
    return [record for _, record in read_log(upload(content), **options).records]


def exported(workspace, tmp_path, set_name="s"):
    workspace.export_answers(tmp_path / f"{set_name}.jsonl", set_name)
    return [json.loads(line) for line in (tmp_path / f"{set_name}.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("form", LOGS)
def test_every_format_gives_the_same_messages_and_imports_once(form, workspace, file, tmp_path):
    path = file(gzip.compress(json.dumps(LOGS[form]).encode()), "log.json.gz")
    assert tool_of(path) == form.partition(",")[0]
    assert workspace.import_results(path, "s", agent="mine").added
    again = workspace.import_results(path, "s", agent="mine")
    assert (again.added, again.changed) == (0, 0)
    (answer,) = exported(workspace, tmp_path)
    assert (answer["agent"], answer["answer"]) == ("mine", "It snows.")
    assert read_messages(answer["messages"]) == EPISODE
    assert "sk-" not in json.dumps(answer)


@pytest.mark.parametrize(
    ("form", "figures"),
    [
        ("τ-bench", [None, None, None, None]),
        ("τ²-bench", [20, 4, 0.5, 3]),
        ("Inspect AI", [20, 4, 0.5, 3]),
        ("ATIF", [20, 4, 0.5, 3]),
        ("SWE-agent", [20, 4, 0.5, None]),
        ("Langfuse", [20, 4, 0.5, 3]),
        *((form, [20, 4, None, 3]) for form in LOGS if form.startswith("OpenTelemetry")),
    ],
)
def test_the_agents_tokens_cost_and_time_are_kept_without_the_users_or_the_judges(form, figures):
    assert [rows(LOGS[form])[0].get(name) for name in FIGURES] == figures


@pytest.mark.parametrize("form", LOGS)
def test_a_file_that_is_cut_short_is_refused(form):
    with pytest.raises(JuryroomError, match="damaged or cut short"):
        rows(json.dumps(LOGS[form]).encode()[:-1])


@pytest.mark.parametrize("form", [form for form in LOGS if form not in ("Inspect AI", "ATIF")])
def test_a_file_of_two_kinds_is_refused_whole(form, workspace, file):
    with pytest.raises(JuryroomError, match="but record 2 is from ATIF"):
        workspace.import_results(file(f"{json.dumps(LOGS[form])}\n{json.dumps(atif())}", "both.jsonl"), "s")
    assert not len(workspace.sets())


def places(value, path=()):
    entries = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, inner in entries:
        yield (*path, key)
        yield from places(inner, (*path, key))


@pytest.mark.parametrize("form", LOGS)
def test_a_wrong_shape_anywhere_is_read_or_refused_and_never_crashes(form):
    wrong = [None, 3, "x", [None], {"a": []}]
    for number, (*path, last) in enumerate(places(LOGS[form])):
        for value in (wrong[number % 5], wrong[(number + 2) % 5]):
            broken = holder = copy.deepcopy(LOGS[form])
            for key in path:
                holder = holder[key]
            holder[last] = value
            with contextlib.suppress(JuryroomError):
                assert rows(broken)


def test_a_bad_message_and_too_much_of_anything_are_named(monkeypatch):
    with pytest.raises(JuryroomError, match='in episode 2, message 1 has the unknown role "cat"'):
        rows([tau(), tau(traj=[{"role": "cat", "content": "Meow"}])])
    with pytest.raises(JuryroomError, match="nested more than"):
        rows(b'{"task_id": 1, "reward": 1, "traj": ' + b"[" * 200_000)
    monkeypatch.setattr(limits, "MOST_ROWS", 2)
    with pytest.raises(JuryroomError, match="more than 2 records"):
        rows([tau(), tau(), tau()])


def test_a_task_is_a_question_with_no_text_and_a_crashed_episode_is_a_failed_call():
    crashed = tau(trial=2, reward=0.0, traj=[], info={"error": "Bad key sk-" + "k" * 30})
    found = rows([crashed, tau(), tau(trial=1, reward=0.0)])
    assert [(one["repeat"], one.get("value"), one.get("answer_status")) for one in found] == [
        (3, None, "failed"), (1, "1", None), (2, "0", None),
    ]  # fmt: skip
    assert found[0]["answer"] == "Bad key [removed]"
    assert {(one["question_id"], one.get("question"), one["agent"]) for one in found} == {("7", None, "log")}
    (hidden,) = {one["reference_material"] for one in found}
    assert "You want to ski." in hidden and '- weather({"city": "Oslo"' in hidden and "- snow" in hidden
    assert (found[1]["rater"], found[1]["rater_kind"], found[1]["scale"]) == ("reward", "rule", "pass/fail")


def test_partial_rewards_are_not_passes():
    found = rows([tau(reward=0.5), tau(trial=1, reward=0.9999999)])
    assert [(one["value"], one["scale"]) for one in found] == [("0.5", "numeric 0 to 1"), ("1", "numeric 0 to 1")]


def test_the_simulated_users_calls_stay_the_users():
    call = {"role": "user", "content": None, "tool_calls": [{"id": "u", "name": "look", "arguments": {}}]}
    (row,) = rows(tau_second(call, {"role": "tool", "id": "u", "content": "Dark", "error": True}))
    assert messages_in(row["messages"])[5:] == (
        Message("user", calls=(ToolCall("look", "{}", "u"),)),
        Message("tool", "Dark", name="look", call_id="u", error=True),
    )
    assert "Never guess." in row["reference_material"]
    assert rows(tau_second(termination_reason="infrastructure_error"))[0]["answer_status"] == "failed"


def test_inspects_plain_reply_has_no_messages_and_an_answer_handed_in_by_a_tool_is_the_last():
    assert "messages" not in rows(inspect([*CHAT[:2], CHAT[4]]))[0]
    failed = {"role": "tool", "tool_call_id": "c1", "content": "", "error": {"message": "Timed out"}}
    assert messages_in(rows(inspect([*CHAT[1:3], failed]))[0]["messages"]) == (
        EPISODE[2],
        Message("tool", "Timed out", name="weather", call_id="c1", error=True),
        EPISODE[4],
    )


def continued():
    first = atif(continued_trajectory_ref="run.cont-1.json", final_metrics={"total_prompt_tokens": 20})
    copied = [
        step | {"is_copied_context": True} for step in [*first["steps"][:3], {"source": "user", "message": "Sum"}]
    ]
    last = {"source": "agent", "message": "Done.", "metrics": {"prompt_tokens": 5, "completion_tokens": 1}}
    return first, atif(steps=[*copied, last], final_metrics={"total_prompt_tokens": 32})


def test_either_file_of_a_continued_run_gives_the_whole_run_once(workspace, file, tmp_path):
    first, second = continued()
    paths = file(json.dumps(first), "run.json"), file(json.dumps(second), "run.cont-1.json")
    both = upload([first, second])
    assert [workspace.import_results(source, "s").added for source in (*paths, both)] == [1, 0, 0]
    (answer,) = exported(workspace, tmp_path)
    assert read_messages(answer["messages"]) == (*EPISODE, Message("user", "Sum"), Message("assistant", "Done."))
    assert [answer.get(name) for name in FIGURES] == [32, 5, None, 3]


def test_a_missing_part_of_a_run_is_said_and_no_other_folder_is_read(file, tmp_path):
    first, second = continued()
    alone = read_log(upload(second))
    assert "earlier files of 1 run were not found" in str(alone.notes) and alone.records[0][1]["input_tokens"] == 5
    (tmp_path / "inner").mkdir()
    file(json.dumps(second), "run.cont-1.json")
    log = read_log(file(json.dumps(first | {"continued_trajectory_ref": "../run.cont-1.json"}), "inner/run.json"))
    assert log.records[0][1]["answer_status"] == "cut off" and "continuation was not found" in str(log.notes)
    with pytest.raises(JuryroomError, match="continues in a circle"):
        read_log(file(json.dumps(first | {"continued_trajectory_ref": "loop.json"}), "loop.json"))


def test_swe_agents_commands_are_calls_without_function_calling_too():
    history = [
        CHAT[1],
        {"role": "assistant", "content": "Look.", "action": "ls -a\n"},
        {"role": "user", "content": "."},
    ]
    (record,) = read_log(upload(swe_agent(history, "submitted (exit_cost)"), "repo__task-1.traj")).records
    assert messages_in(record[1]["messages"])[1:] == (
        Message("assistant", "Look.", (ToolCall("ls", "ls -a"),)),
        Message("tool", ".", name="ls"),
    )
    about = [record[1][name] for name in ("question_id", "agent", "answer_status")]
    assert about == ["repo__task-1", "SWE-agent (m)", "cut off"]


def test_mini_swe_agent_is_read():
    info = {"model_stats": {"instance_cost": 0.5}, "exit_status": "Submitted", "config": {"model": {"model_name": "m"}}}
    (row,) = rows({"info": info, "messages": CHAT, "instance_id": "task-1"})
    assert messages_in(row["messages"]) == EPISODE
    assert (row["question_id"], row["agent"], row["cost"]) == ("task-1", "mini-swe-agent (m)", 0.5)


def test_each_point_has_its_signed_weight_its_verdict_and_a_text_of_its_own():
    found = rows(healthbench(("A", 5, True), ("A", -3, False), ("A (2)", 1, None)))
    assert [(one["criterion"], one["point"], one.get("value", one["status"])) for one in found] == [
        ("checklist", "A", "1"), ("checklist", "A (2)", "0"), ("checklist", "A (2) (2)", "unreadable"),
    ]  # fmt: skip
    assert "-3" in found[0]["checklist"]


def test_verdicts_that_cannot_be_matched_are_refused_and_no_code_is_run(tmp_path):
    two = healthbench(("A", 5, True), ("B", 1, True))
    for wrong in (two | {"rubrics": two["rubrics"][::-1]}, two | {"rubrics": two["rubrics"][:1]}):
        with pytest.raises(JuryroomError, match="do not match its checklist"):
            rows(wrong)
    with pytest.raises(JuryroomError, match="wrong shape"):
        rows(healthbench(responses=f"[open({str(tmp_path / 'ran')!r}, 'w')]"))
    assert not (tmp_path / "ran").exists()


def test_simple_evals_repeats_are_numbered_and_its_other_benchmarks_refused():
    item = {"criterion": "A", "points": 2, "criteria_met": True}
    one = {"prompt_id": "p", "prompt": CHAT[1:2], "completion": CHAT[4:], "rubric_items": [item]}
    results = {"score": 1, "metrics": {}, "htmls": [], "metadata": {"example_level_metadata": [one, one]}}
    assert [(row["repeat"], row["value"]) for row in rows(results)] == [(1, "1"), (2, "1")]
    with pytest.raises(JuryroomError, match="no checklists"):
        rows(results | {"metadata": {"example_level_metadata": [None]}})
