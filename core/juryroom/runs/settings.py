"""How a run is carried out. None of this changes a result, so each launch may choose it anew."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from juryroom.models.specs import TIMEOUT_SECONDS, ModelSpec
from juryroom.runs.plan import RunOptions
from juryroom.store import runs
from juryroom.store.database import Tables


@dataclass(frozen=True)
class Settings:
    concurrency: int
    provider_concurrency: Mapping[str, int] = field(default_factory=dict)
    max_cost: float | None = None
    timeout: float = TIMEOUT_SECONDS
    scheduler: str | None = None
    only_failed: bool = False

    @classmethod
    def chosen(cls, options: RunOptions) -> "Settings":
        limits = {name.lower(): limit for name, limit in (options.provider_concurrency or {}).items()}
        return cls(options.concurrency, limits, options.max_cost, options.timeout, options.scheduler)

    @classmethod
    def of(cls, run: Mapping[str, Any]) -> "Settings":
        return cls(run["concurrency"], **run["settings"])

    def limit(self, spec: ModelSpec) -> int:
        return self.provider_concurrency.get(spec.provider, self.concurrency)

    def store(self, tables: Tables, run_id: str) -> None:
        rest = asdict(self)
        runs.set_settings(tables, run_id, rest.pop("concurrency"), rest)
