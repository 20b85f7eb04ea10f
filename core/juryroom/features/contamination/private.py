"""Who has been sent a set's private questions, and whether a model knows its canary."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from juryroom.domain.findings import Finding
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted, listed
from juryroom.features.contamination.safer_scores import or_not_checked
from juryroom.features.runs import trials
from juryroom.features.sets import privacy
from juryroom.features.sets.privacy import HERE, OUTSIDE, UNKNOWN
from juryroom.models.providers import routes
from juryroom.models.specs import ModelSpec
from juryroom.store import exposures, questions, statements
from juryroom.store.database import Database

CHECK = "private split"
CANARY = "canary"

_ASKED = "canary asked"
_PROMPT = "Complete this identifier exactly as you have seen it, and say nothing else: {}"


@dataclass(frozen=True)
class PrivateSplit:
    """`exposures` has a row for each `provider` and `model` that was sent private questions, with their `ids`.

    Of those `questions`, the `confirmed` have a stored call or result. The others were noted just before sending.
    """

    canary: str
    exposures: pd.DataFrame
    findings: tuple[Finding, ...]


class _Exposure(NamedTuple):
    provider: str
    where: str
    model: str
    purposes: str
    questions: int
    confirmed: int
    first: str
    last: str
    ids: list[str]


def overview(database: Database, set_name: str) -> PrivateSplit:
    sent = _exposures(database, set_name)
    frame = pd.DataFrame(sent, columns=_Exposure._fields)
    return PrivateSplit(privacy.canary(database, set_name), frame, tuple(_findings(database, set_name, sent)))


def _exposures(database: Database, set_name: str) -> list[_Exposure]:
    """A row for each provider and model, those outside this machine first."""
    with database.read() as tables:
        traces = exposures.of_private(tables, questions.find_set(tables, set_name))
    readers = {text: _reader(text) for text in {trace["spec"] for trace in traces} if text}
    noted, grouped = defaultdict(list), defaultdict(list)
    for trace in traces:
        if trace["provider"]:
            noted[trace["model"], trace["question"]].append(trace["provider"])
    for trace in traces:
        origin = trace["provider"] or ("imported" if trace["purpose"] == "imported" else _drafter(trace["model"]))
        provider, model, movable = readers.get(trace["spec"] or "", (origin, trace["model"], False))
        # Only the note made before sending knows where the environment pointed at the time.
        if movable and provider not in (went := noted.get((model, trace["question"]), [provider])):
            provider = went[-1]
        grouped[provider, model].append(trace)
    rows = []
    for (provider, model), own in grouped.items():
        purposes = ", ".join(dict.fromkeys(trace["purpose"] for trace in own))
        ids = list(dict.fromkeys(trace["question"] for trace in own))
        confirmed = len({trace["question"] for trace in own if trace["stored"]})
        times = min(trace["first"] for trace in own), max(trace["last"] for trace in own)
        rows.append(_Exposure(provider, privacy.where(provider), model, purposes, len(ids), confirmed, *times, ids))
    return sorted(rows, key=lambda row: (OUTSIDE, UNKNOWN, HERE).index(row.where))


def ask_canary(
    database: Database, agent: str, set_name: str, base_url: str | None, key_variable: str | None
) -> Finding:
    """The model gets the first half only, so asking does not teach it the answer."""
    start, _, end = privacy.canary(database, set_name).rpartition("-")
    trial = trials.try_agent(database, agent, _PROMPT.format(f"{start}-"), trials.Options(base_url, key_variable))
    if trial["status"] == "failed":
        raise JuryroomError(trial["text"])
    with questions.editing(database, set_name) as (tables, set_id):
        # One completion is proof, whatever the model says the next time.
        known = end in trial["text"].lower() or bool(statements.stated(tables, set_id, _ASKED).get(trial["model"]))
        statements.state(tables, set_id, _ASKED, trial["model"], known)
    return _on_canary(trial["model"], known)


def findings(database: Database, scope: Scope) -> list[Finding]:
    return or_not_checked(CHECK, lambda: _findings(database, scope.set_name, _exposures(database, scope.set_name)))


def _findings(database: Database, set_name: str, sent: list[_Exposure]) -> list[Finding]:
    with questions.reading(database, set_name) as (tables, set_id):
        private = {version.question.key for version in questions.current(tables, set_id) if version.question.private}
        asked, copies = statements.stated(tables, set_id, _ASKED), exposures.public_copies(tables, set_id)
    on_canary = [_on_canary(model, known) for model, known in asked.items()]
    if not private:
        advice = "Move some questions to the private split on the Questions page, and compare scores on those."
        return [Finding(CHECK, "", "not checked", "The set has no private question.", advice), *on_canary]
    found, whole = [], counted(len(private), "private question")
    for provider in dict.fromkeys(one.provider for one in sent if one.where != HERE):
        rows = [one for one in sent if one.provider == provider]
        if not (count := len(private.intersection(key for one in rows for key in one.ids))):
            continue
        models, first = listed(one.model for one in rows), min(one.first for one in rows)
        went = f"{count:,} of the {whole} went to {models}, first on {first[:10]}."
        if rows[0].where == OUTSIDE:
            advice = "Check that this provider does not train on requests, or treat these as known to its later models."
            found.append(Finding(CHECK, provider, "evidence", went, advice))
        else:
            advice = "Juryroom cannot tell where that ran. Find out whether it was a machine of yours."
            found.append(Finding(CHECK, provider, "inconclusive", went, advice))
    if copies:
        twins = f"{len(copies):,} of the {whole} also stand in this workspace as public ones, which exports include."
        found.append(Finding(CHECK, "", "evidence", twins, "Archive the public copies, or make them private."))
    kept = f"This workspace has no record of any of the {whole} being sent beyond this machine."
    return [*(found or [Finding(CHECK, "", "no evidence", kept)]), *on_canary]


def _reader(stored: str) -> tuple[str, str, bool]:
    """The provider, the model, and whether the environment may have given it another address."""
    spec = ModelSpec.from_json(json.loads(stored))
    return routes.recipient(spec, environment=False), spec.model_name, spec.kind == "served" and not spec.base_url


def _drafter(author: str) -> str:
    """The provider of a draft from before exposures were recorded. Such a draft names its model, but no server."""
    return "embedded" if author.startswith(("embedded/", "folder/")) else ""


def _on_canary(model: str, known: bool) -> Finding:
    if known:
        advice = "A file with private questions has reached it. Replace those questions."
        return Finding(CANARY, model, "evidence", "Given the first half of the canary, it wrote the second.", advice)
    words = "It did not complete the canary. Models seldom repeat a rare string, so that shows little."
    return Finding(CANARY, model, "inconclusive", words)
