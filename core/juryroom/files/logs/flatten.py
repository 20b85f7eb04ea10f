"""From a reader's samples to one flat record for each verdict."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from string import ascii_uppercase

from juryroom.domain.messages import Messages
from juryroom.errors import JuryroomError, counted, listed, refuse_rows
from juryroom.files import transcripts
from juryroom.files.cells import to_text as text
from juryroom.files.checklists import checklist_json
from juryroom.files.items import UNNAMED_AGENT
from juryroom.files.keys import choice_problem
from juryroom.files.limits import MOST_POINTS, check_shape
from juryroom.files.logs.samples import Sample, is_secret, scrubbed
from juryroom.files.message_cells import cell_of, checked
from juryroom.files.tables import Record, about_row

_LONGEST_TAG = 40
_MOST_TAG_VALUES = 60


def flatten(name: str, samples: Sequence[Sample], agent: str | None) -> tuple[list[tuple[int, Record]], list[str]]:
    check_shape(name, sum(len(sample.verdicts) for sample in samples), noun="ratings")
    notes = [*_name_agent(name, samples, text(agent)), *_name_questions(samples), *_drop_unknown_scales(samples)]
    _tag(samples)
    _add_transcripts(name, samples)
    records = []
    for sample in samples:
        item = _filled(_with_usable_choices(sample.fields))
        records += [(sample.position, item | _filled(vars(verdict))) for verdict in sample.verdicts]
        if not sample.verdicts:
            records.append((sample.position, item))
    if failed := sum(sample.fields.get("answer_status") == "failed" for sample in samples):
        notes.append(
            f"{counted(failed, 'call')} to the agent failed. Whatever the tool scored, each is missing from scores, "
            "which widens their intervals."
        )
    raters = _grouped((verdict.criterion, verdict.rater) for sample in samples for verdict in sample.verdicts)
    if raters:
        found = listed(f"{criterion} ({listed(names)})" for criterion, names in raters.items())
        notes.insert(0, f"Criteria and their raters: {found}.")
    return records, notes


def _filled(fields: Record) -> Record:
    return {column: value for column, value in fields.items() if value or value == 0 or column.startswith("answer")}


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for group, member in dict.fromkeys(pairs):
        groups[group].append(member)
    return groups


def _name_agent(name: str, samples: Sequence[Sample], given: str) -> list[str]:
    slots = [(s.fields, column) for s in samples for column in ("agent", "agent_a", "agent_b") if column in s.fields]
    agents = dict.fromkeys(fields[column] or UNNAMED_AGENT for fields, column in slots)
    if given and len(agents) > 1:
        raise JuryroomError(f"{name} holds several agents ({listed(agents)}). Leave out --agent.")
    for fields, column in slots:
        fields[column] = given or fields[column] or UNNAMED_AGENT
    if UNNAMED_AGENT in agents and not given:
        return [f'The log does not say who answered, so the agent is "{UNNAMED_AGENT}". Name it with --agent.']
    return []


def _name_questions(samples: Sequence[Sample]) -> list[str]:
    """Identify questions by the data's ids if each has one, else by their text, and by place where texts repeat."""
    pairs = {(sample.key, sample.place) for sample in samples}
    if len(pairs) == len({key for key, _ in pairs if key}) == len({place for _, place in pairs}):
        for sample in samples:
            sample.fields["question_id"] = sample.key
        return []
    wordings = [" ".join(_wording(sample).split()) for sample in samples]
    places = _grouped(zip(wordings, (sample.place for sample in samples), strict=True))
    for wording, sample in zip(wordings, samples, strict=True):
        if not wording or len(places[wording]) > 1:
            sample.fields["question_id"] = sample.place
    return ["The data does not give each question an id of its own, so questions are matched by their text."]


def _opening(sample: Sample) -> Messages:
    return transcripts.opening(sample.transcript) if sample.asked is None else sample.transcript[: sample.asked]


def _wording(sample: Sample) -> str:
    opening = transcripts.without_system(_opening(sample))
    return str(sample.fields.get("question") or " ".join(one.text for one in opening))


def _add_transcripts(name: str, samples: Sequence[Sample]) -> None:
    """Put each transcript, its question and its checklist among the fields."""
    open_ended = [one for one in samples if one.transcript and one.asked is None and not one.fields.get("question")]
    keys, agents = ([text(one.fields.get(field)) for one in open_ended] for field in ("question_id", "agent"))
    found = transcripts.questions_of(keys, agents, list(map(_opening, open_ended)))
    questions = {id(sample): asked for sample, asked in zip(open_ended, found, strict=True)}
    problems = []
    for sample in samples:
        try:
            sample.fields["messages"] = checked(sample.transcript)
        except JuryroomError as cause:
            problems.append(about_row(sample.position, str(cause)))
        if len(sample.checklist) > MOST_POINTS:
            problems.append(about_row(sample.position, f"has a checklist of more than {MOST_POINTS:,} points"))
        sample.fields["checklist"] = checklist_json(sample.checklist)
        if sample.transcript and not sample.fields.get("question"):
            history, question = transcripts.history_and_text(questions.get(id(sample), _opening(sample)))
            sample.fields |= {"question": question, "history": cell_of(history)}
    refuse_rows(name, problems)


def _drop_unknown_scales(samples: Sequence[Sample]) -> list[str]:
    known = {v.criterion for sample in samples for v in sample.verdicts if v.value or v.scale}
    unknown = dict.fromkeys(v.criterion for sample in samples for v in sample.verdicts if v.criterion not in known)
    for sample in samples:
        sample.verdicts = [verdict for verdict in sample.verdicts if verdict.criterion in known]
    return [f"Left out {counted(len(unknown), 'score')} with no verdict at all: {listed(unknown)}."] if unknown else []


def _tag(samples: Sequence[Sample]) -> None:
    """Make tags of the metadata whose values are few and short."""
    values = _grouped(
        (key, text(value) if isinstance(value, str | bool) else "")
        for sample in samples
        for key, value in sample.metadata.items()
    )
    useful = {
        key
        for key, seen in values.items()
        if not is_secret(key)
        and not key.startswith("_")
        and len(seen) <= _MOST_TAG_VALUES
        and all(len(value) <= _LONGEST_TAG and "\n" not in value and scrubbed(value) == value for value in seen)
    }
    for sample in samples:
        sample.fields["tags"] = [*sample.fields.get("tags", ())] + [
            text(f"{key}: {text(value)}")
            for key, value in sample.metadata.items()
            if key in useful and isinstance(value, str | bool) and text(value)
        ]


def _with_usable_choices(fields: Record) -> Record:
    """Choices that a question cannot hold, or that its references do not name, are shown as context."""
    fields = fields | {"references": [reference for reference in fields.get("references", ()) if reference]}
    choices = fields.get("choices", [])
    if all(choices) and not choice_problem(choices, fields["references"]):
        # Every tool that shows choices with letters has letters as targets.
        return {"key_type": "letter"} | fields if choices else fields
    labels = ascii_uppercase if len(choices) <= len(ascii_uppercase) else range(1, len(choices) + 1)
    lines = "\n".join(f"{label}) {choice}" for label, choice in zip(labels, choices, strict=False))
    return fields | {"choices": [], "context": f"{fields.get('context', '')}\n\n{lines}".strip()}
