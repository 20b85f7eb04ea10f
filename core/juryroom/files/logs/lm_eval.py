"""The samples that lm-evaluation-harness writes with --log_samples: a line for each question and filter."""

import ast
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import fmean
from string import ascii_uppercase

from juryroom.domain.scales import read_number
from juryroom.errors import JuryroomError, counted, listed, quoted
from juryroom.files import nested
from juryroom.files.cells import to_text as text
from juryroom.files.logs.columns import CONTEXT_NAMES, ID_NAMES, QUESTION_NAMES, find, take
from juryroom.files.logs.samples import CORRECT, PASS_FAIL, Sample, Verdict, parse, reading, spelled, texts
from juryroom.files.questions import REFERENCE_NAMES
from juryroom.files.tables import Record, plain_name

_NOT_METRICS = {
    "doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics",
    "doc_hash", "prompt_hash", "target_hash",
}  # fmt: skip
_OF_A_REPLY = ("exact_match", "em", "acc", "math_verify")
_TAG_NAMES = ("subject", "category", "topic", "domain", "type", "level", "difficulty", "formality")
_INVALID = "[invalid]"
_NO_CONTEXT = {*map(plain_name, (*REFERENCE_NAMES, *ID_NAMES, *_TAG_NAMES, "answer", "answers", "label"))}
# A shorter text with no space may be in the prompt by chance.
_SHORTEST_WORD = 12


def read(name: str, data: str) -> tuple[list[Sample], list[str]]:
    samples: dict[str, Sample] = {}
    first: dict[str, Record] = {}
    filters: dict[str, list[str]] = defaultdict(list)
    left_out: dict[str, None] = {}
    reported: dict[str, list[float]] = defaultdict(list)
    for position, line in enumerate(parse(name, data), start=1):
        with reading(name, f"sample {position}"):
            place, line["arguments"] = text(line["doc_id"]), _requests(line["arguments"])
            if place not in samples:
                samples[place], first[place] = _sample(name, position, line), line
            # Older versions do not name the filter.
            used = text(line.get("filter")) or (f"filter {len(filters[place]) + 1}" if filters[place] else "none")
            if used in filters[place] or any(line[part] != first[place][part] for part in ("doc", "resps")):
                raise JuryroomError(
                    f"{name} has doc_id {place} twice (sample {position}), so it holds several tasks or runs. "
                    "Import each samples file on its own."
                )
            filters[place].append(used)
            for metric in line.get("metrics", [key for key in line if key not in _NOT_METRICS]):
                given = line[metric]
                if isinstance(given, list | dict) or ((value := spelled(given)) and read_number(value) is None):
                    left_out[metric] = None
                    continue
                verdict = _verdict(line, text(metric), used, value)
                samples[place].verdicts.append(verdict)
                reported[verdict.rater] += [float(value)] if value else []
    found = list(samples.values())
    _join_on_correct(found, picked=any(_is_choice(line) for line in first.values()))
    notes = [f"Left out the metrics that are not one number for each answer: {listed(left_out)}."] if left_out else []
    notes += _choice_references([(samples[place], line) for place, line in first.items() if _is_choice(line)])
    if not all(find(line["doc"], QUESTION_NAMES) for line in first.values()):
        notes.append("The question is the whole prompt, so runs with other examples or chat templates will not match.")
    if len({len(used) for used in filters.values()}) > 1:
        notes.append("Some questions lack a line for one of the filters, so the file may be cut short.")
    for rater, number in Counter(v.rater for s in found for v in s.verdicts if v.status == "unreadable").items():
        notes.append(
            f"{rater} could extract nothing from {counted(number, 'answer')}, which is no verdict here. "
            f"lm-evaluation-harness scores those too, so its own mean is {fmean(reported[rater]):.4g}."
        )
    return found, notes


def _requests(arguments: dict[str, Record] | list[list[object]]) -> list[Record]:
    """Older versions write lists, where later ones number the requests and their arguments."""
    if isinstance(arguments, dict):
        return list(arguments.values())
    return [{f"arg_{number}": value for number, value in enumerate(request)} for request in arguments]


def _is_choice(line: Record) -> bool:
    return isinstance(line["resps"][0][0], list)


def _sample(name: str, position: int, line: Record) -> Sample:
    doc, requests = {**line["doc"]}, line["arguments"]
    nested.inner_question(doc)
    prompt = _prompt(requests[0]["arg_0"])
    asked = [index for index, request in enumerate(requests) if request["arg_0"] == requests[0]["arg_0"]]
    # Mutual information asks for each choice again, with no prompt.
    one_prompt = all(index in asked or not request["arg_0"] for index, request in enumerate(requests))
    if "arg_1" not in requests[0] or (_is_choice(line) and not (one_prompt and len(asked) > 1)):
        raise JuryroomError(
            f"{name}, sample {position}, holds the likelihood of a given text, not an answer or a choice among "
            "answers. Import a task of the type generate_until, or multiple_choice with one prompt."
        )
    own = take(doc, ("choices", "options"))
    labelled = nested.by_label(own)
    options = texts([*labelled.values()] if labelled is not None else own or [])
    lettered = [rf"{letter}\W+{re.escape(option)}" for letter, option in zip(ascii_uppercase, options, strict=False)]
    shown = options if all(re.search(pattern, prompt) for pattern in lettered) else []
    if _is_choice(line):
        choices = [text(requests[index]["arg_1"]) for index in asked]
        if [choice.strip("()") for choice in choices] == list(ascii_uppercase[: len(shown)]):
            choices = shown
        fields: Record = {"choices": choices, "answer": choices[_pick(line, len(choices))], "key_type": "text"}
    else:
        replies = [text(reply) for request in line["resps"] for reply in request]
        numbered = "\n\n".join(f"Reply {number}: {reply}" for number, reply in enumerate(replies, start=1))
        fields = {"choices": shown, "references": _targets(line), "answer": numbered if replies[1:] else replies[0]}
    # The prompt differs between models, by chat template and examples. The source row does not.
    question, passage = text(take(doc, QUESTION_NAMES)), text(take(doc, CONTEXT_NAMES))
    more = _also_shown(doc, prompt, [question, passage, *fields["choices"]]) if question else []
    if question and not fields["choices"] and all(option in prompt for option in options):
        more.append("\n".join(options))
    fields |= {"question": question or prompt, "context": "\n\n".join(filter(None, [passage, *more]))}
    fields |= {"agent": "", "answer_status": "answered", "repeat": 1}
    tags = {key: value for key, value in doc.items() if key.lower() in _TAG_NAMES}
    return Sample(position, text(line["doc_id"]), text(take(doc, ID_NAMES)), fields, tags)


def _also_shown(doc: Record, prompt: str, known: Sequence[str]) -> list[str]:
    """The row's other texts that the prompt holds, such as a `sentence` or a `paragraph`, in the prompt's order."""
    own = {one for name, value in doc.items() if plain_name(name) not in _NO_CONTEXT for one in _leaves(value)}
    shown = [one for one in own if (" " in one or len(one) >= _SHORTEST_WORD) and one in prompt]
    whole = [one for one in shown if not any(one in other for other in (*known, *(o for o in shown if o != one)))]
    return sorted(whole, key=prompt.rfind)


def _leaves(value: object) -> Iterator[str]:
    if not isinstance(value, dict | list):
        yield text(value)
        return
    for inner in value.values() if isinstance(value, dict) else value:
        yield from _leaves(inner)


def _prompt(given: object) -> str:
    """A chat is JSON inside a string inside a list."""
    if not isinstance(given, list):
        return text(given)
    return [text(message["content"]) for message in json.loads(given[0]) if message["role"] == "user"][-1]


def _pick(line: Record, choices: int) -> int:
    likelihoods = [float(likelihood) for likelihood, _ in line["filtered_resps"][:choices]]
    return likelihoods.index(max(likelihoods))


def _targets(line: Record) -> list[str]:
    """Several targets are written as Python writes a list."""
    target = text(line["target"])
    if target.startswith(("['", '["')) or (_is_choice(line) and target.startswith("[")):
        with suppress(ValueError, SyntaxError):
            return texts(ast.literal_eval(target))
    return [target]


def _verdict(line: Record, metric: str, used: str, value: str) -> Verdict:
    blank = Verdict(metric, metric if used == "none" else f"{metric} ({used})", "rule")
    if not value:
        return replace(blank, status="failed")
    if _is_choice(line):
        why = "" if metric == "acc" else f"{metric} has its own way to pick a choice, which may not be the one shown."
        return replace(blank, value=value, justification=why)
    extracted = text(line["filtered_resps"][0])
    if extracted == _INVALID:
        return replace(blank, status="unreadable", justification="The filter could extract nothing from the answer.")
    why = "" if extracted == text(line["resps"][0]) else f"Extracted {quoted(extracted, 200)}."
    return replace(blank, value=value, justification=why)


def _join_on_correct(samples: Sequence[Sample], *, picked: bool) -> None:
    graded = {v.criterion for sample in samples for v in sample.verdicts if v.value not in ("", "0", "1")}
    joined = set(["acc"] if picked else _OF_A_REPLY) - graded
    for sample in samples:
        sample.verdicts = [
            replace(v, criterion=CORRECT, scale=PASS_FAIL) if v.criterion in joined else v for v in sample.verdicts
        ]


def _choice_references(found: Sequence[tuple[Sample, Record]]) -> list[str]:
    """A target of 1 is a position or a choice's text. Take the reading that bears out every logged `acc`."""
    readings = []
    for by_position in (True, False):
        references = []
        for sample, line in found:
            choices, targets = sample.fields["choices"], _targets(line)
            names = [str(n) if by_position else text(r["arg_1"]) for n, r in enumerate(line["arguments"])]
            right = [choice for choice, name in zip(choices, names, strict=False) if name in targets]
            logged = next((verdict.value for verdict in sample.verdicts if verdict.rater == "acc"), None)
            if not right or logged not in (None, spelled(names[_pick(line, len(choices))] in targets)):
                break
            references.append(right)
        else:
            readings.append(references)
    if not readings or readings[0] != readings[-1]:
        return ["The targets do not show which choice is right, so the questions have no references."]
    for (sample, _), right in zip(found, readings[0], strict=True):
        sample.fields["references"] = right
    return []
