"""Label Studio's JSON export: tasks with people's annotations and models' predictions."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from juryroom.domain.scales import PAIRWISE, fold
from juryroom.errors import JuryroomError, counted, listed
from juryroom.files.cells import to_text as text
from juryroom.files.logs import columns
from juryroom.files.logs.columns import CONTEXT_NAMES, ID_NAMES, QUESTION_NAMES, find, take
from juryroom.files.logs.samples import Sample, Verdict, parse, reading, spelled, texts
from juryroom.files.questions import REFERENCE_NAMES
from juryroom.files.tables import Record, plain_name

_ANSWERS = ("response", "output", "completion", "prediction", "answer")
_AGENTS = ("agent", "model")
_SIDES = {"a": ("a", "1"), "b": ("b", "2")}
_SIDE_WORDS = {"left": "A", "right": "B", "none": ""}
_LABELS = ("choices", "rating", "number", "pairwise")
_TAG_NAMES = ("subject", "category", "topic", "formality")


def read(name: str, data: str) -> tuple[list[Sample], list[str]]:
    (tasks,) = parse(name, data)
    if "data" not in tasks[0]:
        raise JuryroomError(
            f"{name} is Label Studio's JSON-MIN, which does not tell labels from the task's own columns. "
            "Export the project as JSON."
        )
    found = []
    unusable: dict[str, None] = {}
    dropped: Counter[tuple[str, str]] = Counter()
    for position, task in enumerate(tasks, start=1):
        with reading(name, f"task {position}"):
            found.append((*_sample(name, position, task), list(_labels(task, unusable, dropped))))
    # A choice on a pair is a preference only if all its values name a side.
    of_one = {v.criterion for _, sides, labels in found if sides for _, v in labels if v.value and not _side(v.value)}
    unusable |= {
        verdict.criterion: None
        for _, sides, labels in found
        for target, verdict in labels
        if not _fits(verdict, target, sides, of_one)
    }
    samples = []
    for sample, sides, labels in found:
        singles = {target: replace(sample, fields=sample.fields | side, verdicts=[]) for target, side in sides.items()}
        for letter, side in zip(_SIDES, sides.values(), strict=False):
            sample.fields |= {f"{column}_{letter}": side[column] for column in ("agent", "answer")}
        for target, verdict in labels:
            if verdict.criterion in unusable:
                continue
            if not sides:
                sample.verdicts.append(verdict)
            elif verdict.criterion in of_one:
                singles[target].verdicts.append(verdict)
            else:
                side_won = _side(verdict.value)
                if verdict.scale and target == "".join(reversed(sides)):
                    side_won = {"A": "B", "B": "A"}.get(side_won, "")
                sample.verdicts.append(replace(verdict, value=side_won, scale=PAIRWISE.kind))
        samples += [one for one in (sample, *singles.values()) if one.verdicts] or list(singles.values()) or [sample]
    notes = [f"Left out {counted(number, noun)} {why}." for (noun, why), number in dropped.items() if number]
    if unusable:
        notes.append(f"Left out what is not one choice or number for one answer or pair: {listed(unusable)}.")
    if any(v.scale and to not in ("".join(s), "".join(reversed(s))) for _, s, labels in found if s for to, v in labels):
        notes.append("The export does not say which answer stood on the left. It is taken to be the first (a, or 1).")
    return samples, notes


def _sample(name: str, position: int, task: Record) -> tuple[Sample, dict[str, Record]]:
    """The task's question, with its answer; or, for a pair, the two answers by the name of their column."""
    given = {**task["data"]}
    sides = {}
    paired = [find(given, [stem + end for stem in (*_ANSWERS, "text") for end in ends]) for ends in _SIDES.values()]
    fields: Record = {"repeat": int(text(take(given, ("repeat", "epoch"))) or 1)}
    if all(paired):
        for column, ends in zip(map(str, paired), _SIDES.values(), strict=True):
            agent = text(take(given, [stem + end for stem in _AGENTS for end in ends])) or text(column)
            sides[plain_name(column)] = {"agent": agent, "answer": text(given.pop(column)), "answer_status": "answered"}
    else:
        fields |= {"agent": text(take(given, _AGENTS)), "answer_status": "answered"}
        # An empty reply is still the answer: the next name in line may hold the reference.
        if answer := find(dict.fromkeys(given, True), _ANSWERS):
            fields["answer"] = text(given.pop(answer))
    key = text(take(given, ID_NAMES))
    tags = {tag: take(given, [tag]) for tag in _TAG_NAMES}
    asked: Record = {"references": texts(take(given, (*REFERENCE_NAMES, "answer")))}
    asked["choices"] = texts(take(given, ("choices", "options")) or [])
    # Other columns may differ between the tasks of one question, or give a judge's verdict away.
    named = {kept: given[kept] for names in (QUESTION_NAMES, CONTEXT_NAMES) if (kept := find(given, names))}
    asked |= columns.question_and_context(named if find(given, QUESTION_NAMES) else {} if key else given)
    if not key and not asked["question"]:
        raise JuryroomError(f'{name}, task {position}, has no question. Keep one in a column named "question".')
    place = columns.digest(asked) if asked["question"] else key
    return Sample(position, place, key, fields | asked, tags), sides


def _labels(
    task: Record, unusable: dict[str, None], dropped: Counter[tuple[str, str]]
) -> Iterator[tuple[str, Verdict]]:
    """Each verdict, with the name of what it is about."""
    latest: dict[tuple[str, str], Record] = {}
    for kind, entries in (("human", task.get("annotations")), ("judge", task.get("predictions"))):
        whole = [entry for entry in entries or () if kind == "human" or not isinstance(entry, str)]
        dropped["prediction", "of which the export holds only the id"] += len(entries or ()) - len(whole)
        for entry in sorted(whole, key=lambda entry: text(entry.get("updated_at") or entry.get("created_at"))):
            rater = _person(entry.get("completed_by")) if kind == "human" else text(entry.get("model_version"))
            if entry.get("was_cancelled"):
                dropped["annotation", "that the annotator skipped"] += 1
                continue
            if (rater or "prediction", kind) in latest:
                dropped["annotation", "for which the same rater has a later one"] += 1
            latest[rater or "prediction", kind] = entry
    for (rater, kind), entry in latest.items():
        results = [result for result in entry["result"] or () if text(result.get("from_name"))]
        why = "\n".join(line for r in results if r["type"] == "textarea" for line in texts(r["value"]["text"]))
        for result in (result for result in results if result["type"] != "textarea"):
            criterion, form, value = text(result["from_name"]), result["type"], result["value"]
            field = "selected" if form == "pairwise" else form
            picked = value.get(field) if form == "choices" else [value.get(field)]
            # A label on a region also says where the region is.
            if form not in _LABELS or value.keys() != {field} or len(picked) > 1:
                unusable[criterion] = None
                continue
            label = spelled(next(iter(picked), None))
            label = _SIDE_WORDS[label or "none"] if form == "pairwise" else label
            label = "" if (form, label) == ("rating", "0") else label
            scale = PAIRWISE.kind if form == "pairwise" else ""
            verdict = Verdict(criterion, rater, kind, label, "rated" if label else "skipped", why, scale)
            yield plain_name(result["to_name"]), verdict


def _fits(verdict: Verdict, target: str, sides: dict[str, Record], of_one: set[str]) -> bool:
    """A preference needs a pair. On a pair, anything else must be about one of its answers."""
    if not sides:
        return not verdict.scale
    return verdict.criterion not in of_one or (target in sides and not _side(verdict.value))


def _person(who: object) -> str:
    if isinstance(who, dict):
        return text(who.get("email")) or _person(who["id"])
    return text(who) if "@" in text(who) else f"annotator {text(who)}".strip()


def _side(value: str) -> str:
    """`A`, `Response B` and `answer 2 is better` name a side; a bare 1 or 2 may be a rating."""
    named = re.fullmatch(r"(?:answer|response|output|model)[ _]?([ab12])(?: is better)?", fold(value))
    return PAIRWISE.read({"1": "a", "2": "b"}.get(named[1], named[1]) if named else value) or ""
