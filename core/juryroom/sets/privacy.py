"""Private questions on their way out: where a model is, the note made before sending, and the set's canary."""

import os
import secrets
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from ipaddress import ip_address
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from juryroom.errors import JuryroomError, counted, listed
from juryroom.models.specs import ModelSpec
from juryroom.records import Question
from juryroom.store import exposures, questions, statements
from juryroom.store.database import Database, Tables

HERE, OUTSIDE, UNKNOWN = "this machine", "outside", "unknown"
CLUSTER = "Dask workers"

_CANARY = "canary"
_OLLAMA = ("ollama", "ollama_chat")
# Each note is a write, so several questions are noted at once. A stopped run may never send the last of them.
_AHEAD = 32


def provider(spec: ModelSpec) -> str:
    """Ollama is on this machine unless the environment moves it."""
    moved = os.environ.get("OLLAMA_API_BASE") if spec.provider in _OLLAMA else None
    return _host(moved) if moved else spec.provider


def where(name: str) -> str:
    """Of a provider. A user's function may call anything, and so may workers whose scheduler is on this machine."""
    if name in ("", "function", "imported"):
        return UNKNOWN
    host = ""
    with suppress(ValueError):
        host = urlsplit(f"//{name.removeprefix('dask ')}").hostname or ""
        host = "localhost" if ip_address(host).is_loopback else host
    if host == "localhost" and name.startswith("dask "):
        return UNKNOWN
    return HERE if host == "localhost" or name in ("embedded", "rule", *_OLLAMA) else OUTSIDE


def note(tables: Tables, set_id: str, keys: Iterable[str], spec: ModelSpec, purpose: str) -> None:
    exposures.note(tables, set_id, keys, provider(spec), spec.model_name, purpose)


def warning(asked: Sequence[Question], models: Sequence[ModelSpec], scheduler: str | None) -> list[str]:
    """What to know before a run shows these questions to these models."""
    if not (count := sum(question.private for question in asked)):
        return []
    names = [provider(spec) for spec in models if spec.kind != "imported"]
    names += [_cluster(scheduler)] if scheduler else []
    private, notes = counted(count, "private question"), []
    if outside := dict.fromkeys(name for name in names if where(name) == OUTSIDE):
        notes.append(f"This run sends {private} outside this machine, to {listed(outside)}. That cannot be undone.")
    if unknown := dict.fromkeys(name for name in names if where(name) == UNKNOWN):
        readers = listed("your own code" if name == "function" else f"the {CLUSTER}" for name in unknown)
        notes.append(f"This run hands {private} to {readers}, where Juryroom cannot follow them.")
    return notes


class Noting:
    """A crew (see `calling`) that notes a question before it leaves, so that a kill cannot hide a call under way.

    `coming` has the keys that each line is to send, in order. Only private ones are noted, as stored calls are the
    record of the others. Work that stores no calls notes `every` one.
    """

    def __init__(
        self,
        crew: Any,
        database: Database,
        set_id: str,
        purpose: str,
        coming: Mapping[Any, Sequence[str]],
        scheduler: str | None = None,
        *,
        every: bool = False,
    ) -> None:
        self.ended, self._crew = crew.ended, crew
        self._database, self._set_id, self._purpose, self._scheduler = database, set_id, purpose, scheduler
        with database.read() as tables:
            private = exposures.private_keys(tables, set_id)
        self._unnoted = {
            line: dict.fromkeys(key for key in keys if every or scheduler or key in private)
            for line, keys in coming.items()
            if scheduler or line.spec.kind != "rule"
        }

    def submit(self, line: Any, task: Any) -> None:
        unnoted = self._unnoted.get(line)
        if unnoted and task.question.key in unnoted:
            # A model's first call goes alone, so a wrong key or address puts one question on record.
            keys = {task.question.key, *islice(unnoted, _AHEAD if line.ended else 0)}
            try:
                self._note(keys, line.spec)
            except JuryroomError as refusal:
                self.ended.put((line, task, refusal))
                return
            for key in keys:
                del unnoted[key]
        self._crew.submit(line, task)

    def stop(self) -> None:
        self._crew.stop()

    def close(self) -> None:
        self._crew.close()

    def _note(self, keys: set[str], spec: ModelSpec) -> None:
        with self._database.write() as tables:
            if spec.kind != "rule":
                note(tables, self._set_id, keys, spec, self._purpose)
            if self._scheduler:
                exposures.note(tables, self._set_id, keys, _cluster(self._scheduler), CLUSTER, self._purpose)


def stored_canary(tables: Tables, set_id: str) -> str | None:
    return statements.stated(tables, set_id, _CANARY).get("")


def canary(database: Database, set_name: str) -> str:
    """The set's own, made when it is first needed."""
    with database.read() as tables:
        set_id = questions.find_set(tables, set_name)
        if found := stored_canary(tables, set_id):
            return found
    with database.write() as tables:
        if not (found := stored_canary(tables, set_id)):
            found = f"juryroom-canary-{secrets.token_hex(8)}-{secrets.token_hex(8)}"
            statements.state(tables, set_id, _CANARY, "", found)
    return found


def _cluster(scheduler: str) -> str:
    return f"dask {_host(scheduler)}"


def _host(address: str) -> str:
    """Without a password."""
    return address.split("://")[-1].partition("/")[0].rpartition("@")[2].lower()
