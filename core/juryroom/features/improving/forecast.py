"""What an attempt to improve a judge would do, worked out before any call."""

from dataclasses import dataclass
from numbers import Integral

from juryroom.domain.scales import PAIRWISE
from juryroom.errors import JuryroomError, counted
from juryroom.features.improving.material import Material
from juryroom.models import specs
from juryroom.models.embedded.catalog import EXAMPLE_MODEL
from juryroom.models.judges import lessons
from juryroom.models.specs import ModelSpec

LEAST_BUDGET, MOST_BUDGET = 50, 5000


@dataclass(frozen=True)
class ImprovementForecast:
    """The optimiser learns from `lessons` settled items. The judge is wrong on `mistakes`, and `notes` have a note.

    `held_out` labelled items will test the new version. `calls` is about the most that the two steps make together.
    """

    judge: str
    optimiser: str
    lessons: int
    mistakes: int
    notes: int
    held_out: int
    calls: int

    def __str__(self) -> str:
        test = f"{counted(self.held_out, 'held-out label')} will" if self.held_out else "No held-out label is there to"
        return (
            f"DSPy's {self.optimiser} will learn from {counted(self.lessons, 'settled item')}: {self.judge} is wrong "
            f"on {self.mistakes}, and notes explain {self.notes}. {test} test the new version. "
            f"That takes up to about {counted(self.calls, 'call')}."
        )


def make(material: Material, budget: int, reflection: ModelSpec | None) -> ImprovementForecast:
    """Refuses whatever can be seen to fail without calling a model."""
    if not isinstance(budget, Integral) or not LEAST_BUDGET <= budget <= MOST_BUDGET:
        raise JuryroomError(f"The budget is a whole number of calls, from {LEAST_BUDGET} to {MOST_BUDGET:,}.")
    material.check_enough()
    own, held_out = material.lessons, int(material.test.used.sum())
    ranked = len(lessons.ranked_on(own))
    if material.spec.embedded or (reflection and reflection.embedded):
        specs.check_runtime()
    if material.spec.embedded and not reflection:
        optimiser, calls = lessons.FEW_SHOT, lessons.EXAMPLE_SETS * ranked
    else:
        # GEPA finishes the round that it has begun, and no prompt is asked about the same item twice.
        verdicts = min(budget + 2 * lessons.BATCH + ranked, (1 + lessons.MOST_REWRITES) * len(own))
        optimiser, calls = lessons.GEPA, verdicts + lessons.MOST_REWRITES
    calls += held_out * (2 if material.criterion.scale == PAIRWISE else 1)
    mistakes, notes = sum(lesson.mistaken for lesson in own), sum(bool(lesson.note) for lesson in own)
    return ImprovementForecast(material.judge, optimiser, len(own), mistakes, notes, held_out, int(calls))


def reflector(judge: ModelSpec, model: str | None) -> ModelSpec | None:
    """None stands for the judge's own model. Another of the judge's provider is looked for on the judge's server."""
    if model is None:
        return None
    same = model.strip().partition("/")[0] == judge.source.partition("/")[0] or "/" not in model.partition("@")[0]
    spec = specs.parse(model, "agent", judge.base_url if same else None)
    if spec.family in ("nli", "seq2seq"):
        raise JuryroomError(f"{spec.name} cannot write guidance. Name a chat model, such as {EXAMPLE_MODEL}.")
    return spec
