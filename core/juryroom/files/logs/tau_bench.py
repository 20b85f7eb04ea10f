"""τ-bench's and τ²-bench's results. The user is simulated, so a task is a question with no text."""

from collections.abc import Iterable

from juryroom.domain.chat_blocks import as_text
from juryroom.files.cells import to_text as text
from juryroom.files.logs.objects import LogFile, messages_of, reward, set_reward_scale, total, usage
from juryroom.files.logs.samples import Sample, cause, reading
from juryroom.files.tables import Record

_CHECKS = {"r_actions": "The database is {}as expected.", "r_outputs": "The user was {}told what was required."}
_NOT_THE_AGENTS_FAULT = ("infrastructure_error", "user_error", "unexpected_error")


def read(file: LogFile) -> tuple[list[Sample], list[str]]:
    """The file names no agent, but τ-bench puts the model in the file's name. Its only cost is the user's."""
    samples = []
    hidden: dict[str, str] = {}
    for number, row in file.objects():
        with reading(file.name, f"episode {number}"):
            key, info = text(row["task_id"]), row.get("info") or {}
            if key not in hidden and info.get("task"):
                hidden[key] = _task(info["task"])
            fields: Record = {"agent": file.stem, "repeat": int(row.get("trial") or 0) + 1}
            messages = messages_of(row["traj"])
            verdicts = reward(row["reward"], _reason(info))
            if info.get("error") or not messages:
                fields |= {"answer_status": "failed", "answer": cause(info.get("error"))}
                verdicts = []
            samples.append(Sample(number, key, key, fields, {}, verdicts, messages, asked=0))
    for sample in samples:
        sample.fields["reference_material"] = hidden.get(sample.key, "")
    set_reward_scale(samples)
    return samples, []


def read_second(file: LogFile) -> tuple[list[Sample], list[str]]:
    """τ²-bench, in which the user has tools too."""
    samples: list[Sample] = []
    for _, run in file.objects():
        agent, environment = run["info"]["agent_info"], run["info"].get("environment_info") or {}
        hidden = {text(task["id"]): _second_task(task, environment) for task in run["tasks"]}
        for simulation in run["simulations"]:
            part = f"simulation {len(samples) + 1}"
            with reading(file.name, part):
                key, ending = text(simulation["task_id"]), text(simulation.get("termination_reason"))
                given = [one for step in simulation["messages"] for one in step.get("tool_messages") or [step]]
                given = [one | {"role": one["role"].strip().lower()} for one in given]
                fields = {
                    "agent": text(agent.get("llm") or agent.get("implementation")),
                    "repeat": int(simulation.get("trial") or 0) + 1,
                    "reference_material": hidden[key],
                    **_second_usage(simulation, given),
                }
                outcome = simulation.get("reward_info") or {}
                verdicts = reward(outcome.get("reward"), _second_reason(outcome, ending))
                if ending in _NOT_THE_AGENTS_FAULT or not given:
                    fields |= {"answer_status": "failed", "answer": f"The simulation ended with {ending}."}
                    verdicts = []
                messages = messages_of([_second_message(one) for one in given])
                metadata = {"domain": environment.get("domain_name")}
                samples.append(Sample(len(samples) + 1, key, key, fields, metadata, verdicts, messages, asked=0))
    set_reward_scale(samples)
    return samples, []


def _sections(*sections: tuple[str, str]) -> str:
    return "\n\n".join(f"{title}:\n{body}" for title, body in sections if body)


def _list(entries: Iterable[object] | None) -> str:
    return "\n".join(f"- {as_text(entry)}" for entry in entries or ())


def _task(task: Record) -> str:
    actions = [f"{one['name']}({as_text(one.get('kwargs'))})" for one in task.get("actions") or ()]
    return _sections(
        ("The user's hidden instruction", as_text(task.get("instruction"))),
        ("Expected actions", _list(actions) or "None."),
        ("What the user must be told", _list(task.get("outputs"))),
    )


def _reason(info: Record) -> str:
    if "reward_info" in info and not info["reward_info"]:
        return "The episode did not finish."
    checks = (info.get("reward_info") or {}).get("info") or {}
    return " ".join(words.format("" if checks[key] else "not ") for key, words in _CHECKS.items() if key in checks)


def _second_task(task: Record, environment: Record) -> str:
    scenario, criteria = task.get("user_scenario") or {}, task.get("evaluation_criteria") or {}
    told = scenario.get("instructions")
    if isinstance(told, dict):
        told = "\n".join(f"{name.replace('_', ' ')}: {as_text(words)}" for name, words in told.items() if words)
    actions = [
        f"{one.get('requestor', 'assistant')}: {one['name']}({as_text(one.get('arguments'))})"
        for one in criteria.get("actions") or ()
    ]
    states = [
        f"{'' if one.get('assert_value', True) else 'not '}{one['func_name']}({as_text(one.get('arguments'))})"
        for one in criteria.get("env_assertions") or ()
    ]
    return _sections(
        ("The user's hidden instruction", as_text(told)),
        ("The user's persona", as_text(scenario.get("persona"))),
        ("Expected actions", _list(actions)),
        ("What must hold at the end", _list([*states, *(criteria.get("nl_assertions") or ())])),
        ("What the user must be told", _list(criteria.get("communicate_info"))),
        # The file has no system message, so a judge would otherwise not know the rules.
        ("The policy that the agent was given", as_text(environment.get("policy"))),
    )


def _second_message(one: Record) -> Record:
    message = {"role": one["role"], "content": one.get("content"), "tool_calls": one.get("tool_calls")}
    return message | {"tool_call_id": one["id"], "is_error": one.get("error")} if one["role"] == "tool" else message


def _second_usage(simulation: Record, messages: list[Record]) -> Record:
    """The agent's tokens and cost without the user's. The time is the whole episode's."""
    used = [one["usage"] for one in messages if one["role"] == "assistant" and one.get("usage")]
    read, written = (total(one.get(kind) for one in used) for kind in ("prompt_tokens", "completion_tokens"))
    return usage(read, written, simulation.get("agent_cost"), simulation.get("duration"))


def _second_reason(outcome: Record, ending: str) -> str:
    checks = [
        f"{name}: {'met' if met else 'not met'}." for name, met in (outcome.get("reward_breakdown") or {}).items()
    ]
    return " ".join([*checks, f"The episode ended with {ending}."] if ending else checks)
