"""The methods that `failures` gives a workspace."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from juryroom.domain.progress import OnProgress
from juryroom.domain.scope import Scope, Selection
from juryroom.errors import JuryroomError
from juryroom.features.base import Base, for_guests
from juryroom.features.failures.options import JudgeArguments
from juryroom.features.runs.options import RunOptions

if TYPE_CHECKING:
    from juryroom.features.failures.grouping import Grouped
    from juryroom.features.review.rulings import Case
    from juryroom.features.runs.control import Run
    from juryroom.features.runs.forecast import Forecast


class FailuresApi(Base):
    """An `answer` is an `id` from `failed_answers`, or the id of an item that is no pair."""

    def failed_answers(self, set_name: str, *, mode: str | None = None, **which: Unpack[Selection]) -> pd.DataFrame:
        """The answers that failed, with their `notes` by person and their `modes`; or those tagged with one `mode`.

        It leaves out the answers that wait for a blind label. `failure_counts` says how many.
        """
        from juryroom.features.failures import queue

        return queue.failed_answers(self._database, Scope(set_name, **which), mode)

    def failure_counts(self, set_name: str, **which: Unpack[Selection]) -> dict[str, int]:
        """How many answers `failed`, and how many of those are `kept_blind`."""
        from juryroom.features.failures import queue

        return queue.counts(self._database, Scope(set_name, **which))

    def failed_call(self, answer: str, set_name: str, *, criterion: str | None = None) -> Case:
        """As `case`, for a failed answer that has no item because the agent gave none."""
        from juryroom.features.failures import queue

        return queue.failed_call(self._database, Scope(set_name, criterion), answer)

    def note_failure(
        self, answer: str, note: str, set_name: str, *, step: int | None = None, annotator: str = ""
    ) -> None:
        """Store this person's note on an answer, in place of their last. An empty one takes it back."""
        from juryroom.features.failures import queue

        queue.note(self._database, set_name, answer, note, step, annotator)

    def failure_notes(self, set_name: str) -> pd.DataFrame:
        """Every note, also on an answer that no longer fails."""
        from juryroom.features.failures import queue

        return queue.written(self._database, set_name)

    def group_failures(
        self,
        set_name: str,
        *,
        count: int | None = None,
        model: str | None = None,
        base_url: str | None = None,
        key_variable: str | None = None,
        send_private: bool = False,
        max_cost: float | None = None,
        **which: Unpack[Selection],
    ) -> Grouped:
        """Propose failure modes from the notes and the judges' reasons. A `model` names them, in one call each.

        It replaces only the earlier proposals that nobody has edited, tagged or judged.
        """
        from juryroom.features.failures import grouping
        from juryroom.features.failures.naming import Choice, Namer

        choice = Choice(model, base_url, key_variable, send_private, max_cost) if model else None
        with Namer(self._database, set_name, choice) if choice else nullcontext() as namer:
            return grouping.propose(self._database, Scope(set_name, **which), count, namer)

    def failure_modes(self, set_name: str) -> pd.DataFrame:
        """Each mode with its `tagged` answers, which is a count and no rate, and its `criterion` once it is judged.

        If it has been reworded since, `judged_as` has the description that brings its verdicts and labels back.
        """
        from juryroom.features.failures import modes

        return modes.overview(self._database, set_name)

    def save_failure_mode(
        self, mode: str, set_name: str, *, description: str | None = None, rename: str | None = None
    ) -> str:
        """Add or change a mode. Judges and labellers are asked its description or, without one, its name."""
        from juryroom.features.failures import modes

        return modes.save(self._database, set_name, mode, description, rename)

    def tag_failures(self, answers: Sequence[str], mode: str, set_name: str, *, tagged: bool = True) -> None:
        """Tag answers with a mode, or take the tag off. A tag is never a label."""
        from juryroom.features.failures import modes

        modes.tag(self._database, set_name, answers, mode, tagged=tagged)

    def merge_failure_modes(self, mode: str, into: str, set_name: str) -> None:
        """`into` takes the mode's answers and then means either, so it needs judging again."""
        from juryroom.features.failures import modes

        modes.merge(self._database, set_name, mode, into)

    def split_failure_mode(
        self,
        mode: str,
        set_name: str,
        *,
        answers: Sequence[str] | None = None,
        name: str | None = None,
        criterion: str | None = None,
    ) -> str:
        """Move these answers to a new mode, or by default the smaller of two groups of its own. Gives its name."""
        from juryroom.features.failures import grouping, modes
        from juryroom.features.people.annotators import distinct

        if answers is None:
            new = grouping.smaller_half(self._database, Scope(set_name, criterion), mode)
            new = new if name is None else replace(new, name=modes.clean(name), private=False)
        elif name is None:
            raise JuryroomError("Give the new failure mode a name.")
        else:
            new = modes.Mode(modes.clean(name), answers=tuple(distinct(answers)))
        return modes.split(self._database, set_name, mode, new)

    def delete_failure_mode(self, mode: str, set_name: str) -> None:
        """Its tags go too. Notes stay, and so do verdicts and labels, for any later mode with the same meaning."""
        from juryroom.features.failures import modes

        modes.delete(self._database, set_name, mode)

    def forecast_failure_mode(self, mode: str, set_name: str, **options: Unpack[JudgeArguments]) -> Forecast:
        """The calls and the cost of `judge_failure_mode`. Starts nothing."""
        from juryroom.features.failures import judging
        from juryroom.features.runs import control

        launch = judging.plan_run(self._database, set_name, mode, RunOptions(**options))
        return control.forecast_of(self._database, launch)

    def judge_failure_mode(
        self,
        mode: str,
        set_name: str,
        *,
        wait: bool = True,
        on_progress: OnProgress | None = None,
        **options: Unpack[JudgeArguments],
    ) -> Run:
        """Have `judges` look for a mode in each stored answer that they have not yet. No agent is called."""
        from juryroom.features.failures import judging
        from juryroom.features.runs import control, runner

        chosen = RunOptions(**options)
        if not wait:
            chosen.refuse_callables(runner.IN_THE_BACKGROUND)
        number = judging.register(self._database, set_name, mode, chosen)
        return control.start(self._database, number, wait, on_progress)

    @for_guests
    def failure_criteria(self, set_name: str) -> dict[str, str]:
        """The mode's name for each criterion on which a mode is judged. `draw`, `label` and `gate` take the keys."""
        from juryroom.features.failures import modes

        found = modes.overview(self._database, set_name)
        return {criterion: name for criterion, name in zip(found.criterion, found.name, strict=True) if criterion}

    @for_guests
    def failure_rates(self, set_name: str, *, against: str | None = None) -> pd.DataFrame:
        """Each judged mode's rate for each agent, and its `change` since the version before or the agent `against`."""
        from juryroom.features.failures import rates

        return rates.as_frame(rates.of_set(self._database, set_name, against))
