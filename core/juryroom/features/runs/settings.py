"""How a run is carried out. None of this changes a result, so each launch may choose it anew."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace

from juryroom.features.definitions.saved import SavedModels
from juryroom.features.runs.options import RunOptions
from juryroom.features.runs.plan import Plan
from juryroom.models import specs
from juryroom.models.agents import callables
from juryroom.models.specs import TIMEOUT_SECONDS, ModelSpec
from juryroom.store import runs
from juryroom.store.database import Tables


@dataclass(frozen=True)
class Settings:
    """`key_variables` has, for a server's address, the variable with its key. Saved models name their own."""

    concurrency: int
    provider_concurrency: Mapping[str, int] = field(default_factory=dict)
    max_cost: float | None = None
    timeout: float = TIMEOUT_SECONDS
    scheduler: str | None = None
    only_failed: bool = False
    key_variables: Mapping[str, str] = field(default_factory=dict)
    send_private: bool = False

    @classmethod
    def chosen(cls, options: RunOptions, plan: Plan) -> "Settings":
        """The `plan` is as it was made from the options, with its models' call settings."""
        limits = {name.lower(): limit for name, limit in (options.provider_concurrency or {}).items()}
        return cls(
            options.concurrency,
            limits,
            options.max_cost,
            options.timeout,
            options.scheduler,
            key_variables=key_variables([*plan.agents, *plan.judges]),
            send_private=options.send_private,
        )

    @classmethod
    def of(cls, run: runs.StoredRun) -> "Settings":
        return cls(run["concurrency"], **run["settings"])

    @classmethod
    def of_judge(cls, tables: Tables, set_id: str, judge: ModelSpec) -> "Settings":
        """Those of the newest run with this judge, for other work that asks it again."""
        used = (run for run in runs.of_set(tables, set_id) if judge.to_json() in run["plan"]["judges"])
        return next(map(cls.of, used), cls(RunOptions.concurrency))

    def limit(self, spec: ModelSpec) -> int:
        return self.provider_concurrency.get(spec.provider, self.concurrency)

    def ready(self, spec: ModelSpec, saved_models: SavedModels) -> ModelSpec:
        """A stored spec, made ready to call. Refuses one that the user has not agreed to."""
        callables.refuse([spec.name] if spec.in_memory and self.scheduler else [], "run on a cluster")
        callables.check_unchanged(spec)
        named = None if spec.model else self.key_variables.get(spec.base_url or "")
        spec = saved_models.with_terms(specs.with_key(spec, named))
        return replace(spec, calling=replace(spec.calling, timeout=self.timeout))

    def store(self, tables: Tables, run_id: str) -> None:
        rest = asdict(self)
        runs.set_settings(tables, run_id, rest.pop("concurrency"), rest)


def key_variables(chosen: Iterable[ModelSpec]) -> dict[str, str]:
    return {
        spec.base_url: spec.calling.key_variable
        for spec in chosen
        if spec.base_url and spec.calling.key_variable and not spec.model
    }
