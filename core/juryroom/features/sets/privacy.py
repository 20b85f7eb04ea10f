"""Whether private questions may be sent to a model, the record that they were, and each set's canary string."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import replace

from juryroom.domain.records import Anchor, Criterion, Question
from juryroom.errors import JuryroomError, counted, listed
from juryroom.jobs.exposure import CLUSTER, cluster_name
from juryroom.models.providers import routes
from juryroom.models.specs import ModelSpec
from juryroom.store import exposures, questions, statements
from juryroom.store.database import Database, Tables

HERE, OUTSIDE, UNKNOWN = "this machine", "outside", "unknown"
HOW_TO_SEND = "To allow that, choose Send private questions (--send-private)."

_CANARY = "canary"


def where(name: str) -> str:
    """Where a provider runs. A user's function may call anything, as may the workers of a local scheduler."""
    if name in ("", "function", "imported"):
        return UNKNOWN
    if routes.is_loopback(name.removeprefix("dask ")):
        return UNKNOWN if name.startswith("dask ") else HERE
    return HERE if name in ("embedded", "rule", *routes.LOCAL) else OUTSIDE


def outside(models: Sequence[ModelSpec], scheduler: str | None = None) -> list[str]:
    """The providers and clusters outside this machine that would read these models' prompts."""
    return [name for name in _readers(models, scheduler) if where(name) == OUTSIDE]


def left_out(count: int, readers: Sequence[str], noun: str = "question") -> str:
    what = counted(count, f"private {noun}")
    return f"Left out: {what}, which would go outside this machine, to {listed(readers)}. {HOW_TO_SEND}"


def without_private_anchors(tables: Tables, criteria: Sequence[Criterion]) -> tuple[tuple[Criterion, ...], int]:
    """The criteria without the anchors that quote a private question of any set, and how many those were."""

    def holds_private(*anchors: Anchor) -> bool:
        return bool(anchors and exposures.private_in(tables, _text_of(anchors)))

    kept = tuple(
        replace(criterion, anchors=tuple(anchor for anchor in criterion.anchors if not holds_private(anchor)))
        if holds_private(*criterion.anchors)
        else criterion
        for criterion in criteria
    )
    return kept, sum(len(before.anchors) - len(after.anchors) for before, after in zip(criteria, kept, strict=True))


def check_prompt(tables: Tables, spec: ModelSpec, criteria: Sequence[Criterion], scheduler: str | None = None) -> None:
    """Refuse to send a private question outside as part of a model's instructions, or of a judge's criteria."""
    if found := _in_prompt(tables, spec, criteria, scheduler):
        raise JuryroomError(
            f"The instructions{' or the rubric' if criteria else ''} of {spec.name} hold the private question "
            f"{listed(key for _, key in found)}, which would go outside this machine, to "
            f"{listed(outside([spec], scheduler))}. {HOW_TO_SEND}"
        )


def note_prompt(
    tables: Tables, spec: ModelSpec, criteria: Sequence[Criterion], purpose: str, scheduler: str | None = None
) -> None:
    """Record the exposures that `check_prompt` would have refused."""
    for set_id, key in _in_prompt(tables, spec, criteria, scheduler):
        for reader in outside([spec], scheduler):
            model = CLUSTER if reader.startswith("dask ") else spec.model_name
            exposures.note(tables, set_id, [key], reader, model, purpose)


def note(tables: Tables, set_id: str, keys: Iterable[str], spec: ModelSpec, purpose: str) -> None:
    exposures.note(tables, set_id, keys, routes.recipient(spec), spec.model_name, purpose)


def warning(asked: Sequence[Question], models: Sequence[ModelSpec], scheduler: str | None) -> list[str]:
    """The warnings to show before a run sends these questions to these models."""
    if not (count := sum(question.private for question in asked)):
        return []
    private, notes = counted(count, "private question"), []
    if names := outside(models, scheduler):
        notes.append(f"This run sends {private} outside this machine, to {listed(names)}. That cannot be undone.")
    if unknown := [name for name in _readers(models, scheduler) if where(name) == UNKNOWN]:
        readers = listed("your own code" if name == "function" else f"the {CLUSTER}" for name in unknown)
        notes.append(f"This run hands {private} to {readers}, where Juryroom cannot follow them.")
    return notes


def stored_canary(tables: Tables, set_id: str) -> str | None:
    return statements.stated(tables, set_id, _CANARY).get("")


def canary(database: Database, set_name: str) -> str:
    """The set's canary string, made when it is first needed."""
    with questions.reading(database, set_name) as (tables, set_id):
        if found := stored_canary(tables, set_id):
            return found
    with database.write() as tables:
        if not (found := stored_canary(tables, set_id)):
            found = f"juryroom-canary-{secrets.token_hex(8)}-{secrets.token_hex(8)}"
            statements.state(tables, set_id, _CANARY, "", found)
    return found


def _readers(models: Sequence[ModelSpec], scheduler: str | None) -> list[str]:
    names = [routes.recipient(spec) for spec in models if spec.kind != "imported"]
    return list(dict.fromkeys([*names, *([cluster_name(scheduler)] if scheduler else [])]))


def _in_prompt(
    tables: Tables, spec: ModelSpec, criteria: Sequence[Criterion], scheduler: str | None
) -> list[tuple[str, str]]:
    """The set's id and the key of each private question that would go outside with every call."""
    texts = [spec.instructions or "", spec.body or "", spec.template or "", spec.system or ""]
    texts += [text for one in criteria for text in (one.description, *one.levels.values(), _text_of(one.anchors))]
    return exposures.private_in(tables, "\n".join(texts)) if any(texts) and outside([spec], scheduler) else []


def _text_of(anchors: Iterable[Anchor]) -> str:
    return "\n".join(text for anchor in anchors for text in vars(anchor).values())
