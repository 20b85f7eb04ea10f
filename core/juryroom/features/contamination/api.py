"""The methods that `contamination` gives a workspace."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, Unpack

import pandas as pd

from juryroom.defaults import CHECK_CONCURRENCY, NGRAM_WORDS, OTHER_ORDERS
from juryroom.domain.findings import Finding
from juryroom.domain.progress import OnProgress, Progress
from juryroom.domain.scales import fold
from juryroom.domain.scope import Scope, Selection
from juryroom.errors import JuryroomError, listed, quoted
from juryroom.features.base import Base, Names, for_guests
from juryroom.features.contamination import flagged, safer_scores, window, wording_gap
from juryroom.features.contamination.wording_gap import WordingGap
from juryroom.jobs.job import Job
from juryroom.store import checks as stored_checks
from juryroom.store import questions
from juryroom.store.database import Tables

if TYPE_CHECKING:
    from juryroom.features.contamination import Asked, LikelihoodCheck, OrderCheck, SaferScores, Scan, likelihood, order
    from juryroom.features.contamination.private import PrivateSplit
    from juryroom.jobs.worker import Worker

    ModelRequest = likelihood.Request | order.Request

KINDS = ("overlap", "likelihood", "order")

Result = TypeVar("Result")


class ContaminationApi(Base):
    def scan_corpus(
        self,
        corpus: str | Path,
        set_name: str,
        *,
        words: int = NGRAM_WORDS,
        scheduler: str | None = None,
        encoding: str | None = None,
        wait: bool = True,
        on_progress: OnProgress | None = None,
    ) -> Scan | None:
        """Look for each question's n-grams, of this many `words`, in a file or a folder, and store the result.

        Without `wait`, it runs in the background and this returns None: see `check_progress` and `corpus_scans`.
        """
        from juryroom.features.contamination import overlap

        request = overlap.Request(set_name, corpus, words, scheduler, encoding)
        return self._launch_check(overlap.KIND, set_name, request.carry_out, wait, on_progress)

    def corpus_scans(self, set_name: str) -> list[Scan]:
        """The latest scan of each corpus, oldest first."""
        from juryroom.features.contamination import overlap

        return overlap.scans(self._database, set_name)

    def check_progress(self, kind: str, set_name: str) -> Progress | None:
        """How far the set's latest check of this kind is, or how it ended: `overlap`, `likelihood` or `order`."""
        with self._database.read() as tables:
            return self._check_job(tables, kind, set_name).status(tables)

    def stop_check(self, kind: str, set_name: str) -> None:
        """Ask the check under way to stop. Earlier results stay."""
        with self._database.read() as tables:
            self._check_job(tables, kind, set_name).stop()

    def forget_check(self, kind: str, subject: str, set_name: str) -> None:
        """Withdraw the result for one corpus or model, and with it its flags."""
        kind = _known(kind)
        with questions.editing(self._database, set_name) as (tables, set_id):
            known = [check.subject for check in stored_checks.current(tables, set_id, kind)]
            named = [subject] if subject in known else [name for name in known if fold(name) == fold(subject)]
            if len(named) != 1:
                others = listed(known) or "none"
                raise JuryroomError(f"The set has no {kind} check of {quoted(subject)}. It has: {others}.")
            stored_checks.withdraw(tables, set_id, kind, named[0])

    def check_likelihood(
        self,
        model: str,
        set_name: str,
        *,
        control_set: str | None = None,
        control_tag: str | None = None,
        base_url: str | None = None,
        key_variable: str | None = None,
        send_private: bool = False,
        concurrency: int = CHECK_CONCURRENCY,
        dry_run: bool = False,
        wait: bool = True,
        on_progress: OnProgress | None = None,
    ) -> Asked:
        """Whether a model finds the questions more familiar than controls, for `likelihood_checks`.

        The controls are the questions of `control_set`, or those with `control_tag` there or in this set. Without
        any, only the order of the options is tested. A model that gives no log-probabilities is stored as not checked.
        """
        from juryroom.features.contamination import likelihood

        calling = set_name, str(model), base_url, key_variable, send_private, concurrency
        return self._ask_model(likelihood.Request(*calling, control_set, control_tag), dry_run, wait, on_progress)

    @for_guests
    def likelihood_checks(self, set_name: str) -> list[LikelihoodCheck]:
        """The latest check of each model, oldest first. It calls no model."""
        from juryroom.features.contamination import likelihood_figures

        return likelihood_figures.results(self._database, set_name)

    def check_order(
        self,
        agent: str,
        set_name: str,
        *,
        orders: int = OTHER_ORDERS,
        count: int | None = None,
        base_url: str | None = None,
        key_variable: str | None = None,
        send_private: bool = False,
        concurrency: int = CHECK_CONCURRENCY,
        dry_run: bool = False,
        wait: bool = True,
        on_progress: OnProgress | None = None,
    ) -> Asked:
        """Ask an agent with the options in their original order and in up to `orders` others, for `order_checks`.

        Every rotation is always asked. `count` draws that many of the questions.
        """
        from juryroom.features.contamination import order

        calling = set_name, str(agent), base_url, key_variable, send_private, concurrency
        return self._ask_model(order.Request(*calling, orders, count), dry_run, wait, on_progress)

    @for_guests
    def order_checks(self, set_name: str) -> list[OrderCheck]:
        """The latest check of each agent, oldest first. It calls no model."""
        from juryroom.features.contamination import order_figures

        return order_figures.results(self._database, set_name)

    @for_guests
    def wording_gap(self, set_name: str, **selection: Unpack[Selection]) -> WordingGap:
        """Whether each agent scores higher on the original wording than on the accepted variants."""
        return wording_gap.gap(self._database, Scope(set_name, **selection))

    @for_guests
    def flags(self, set_name: str) -> pd.DataFrame:
        """Each stored `check`, how many questions it `judged` and `flagged`, and whether it counts `by_default`."""
        return flagged.overview(self._database, set_name)

    @for_guests
    def flagged_scores(self, set_name: str, *, checks: Names = None, **selection: Unpack[Selection]) -> SaferScores:
        """Scores on flagged and unflagged questions, and the ranking on the unflagged alone.

        Each of `checks` is a kind, or `kind: subject`. By default all count but answer order.
        """
        return flagged.compare(self._database, Scope(set_name, **selection), checks).scores()

    @for_guests
    def cutoffs(self, set_name: str) -> pd.DataFrame:
        """Each agent's `cutoff`, and the name that it was `stated_for`: its own, or its model's."""
        return window.cutoffs(self._database, set_name)

    def set_cutoff(self, agent: str, cutoff: str | date | None) -> str | None:
        """State, for all sets, the year, month or day on which a model's training data ends. None withdraws it."""
        return window.set_cutoff(self._database, agent, cutoff)

    @for_guests
    def window_scores(self, set_name: str, **selection: Unpack[Selection]) -> SaferScores:
        """Scores before and after each agent's cutoff, and the ranking on the questions after the latest."""
        return window.compare(self._database, Scope(set_name, **selection)).scores()

    def private_split(self, set_name: str) -> PrivateSplit:
        """The set's canary, and which providers have been sent its private questions."""
        from juryroom.features.contamination import private

        return private.overview(self._database, set_name)

    def ask_canary(
        self, agent: str, set_name: str, *, base_url: str | None = None, key_variable: str | None = None
    ) -> Finding:
        """Give a model the first half of the set's canary, and see whether it writes the second."""
        from juryroom.features.contamination import private

        return private.ask_canary(self._database, agent, set_name, base_url, key_variable)

    def template_scores(self, set_name: str, **selection: Unpack[Selection]) -> pd.DataFrame:
        """Each agent's score on the templates' `instances`. Each template counts as one of the `questions`."""
        return safer_scores.on_templates(self._database, Scope(set_name, **selection))

    def _ask_model(self, request: ModelRequest, dry_run: bool, wait: bool, on_progress: OnProgress | None) -> Asked:
        # Bad input is refused here, before anything is written.
        planned = request.estimate(self._database)
        if dry_run:
            return planned
        return self._launch_check(request.kind, request.set_name, request.carry_out, wait, on_progress) or planned

    def _launch_check(
        self, kind: str, set_name: str, check: Callable[[Worker], Result], wait: bool, on_progress: OnProgress | None
    ) -> Result | None:
        """`check` stores its own result. Without `wait`, it runs in a process of its own and this returns None."""
        from juryroom.jobs import worker

        with self._database.write() as tables:
            if not (job := self._check_job(tables, kind, set_name)).claim(tables):
                raise JuryroomError(f"The {kind} check of {set_name} is under way. Wait for it, or stop it.")
        if wait:
            return worker.run(self._database, job, check, on_progress)
        worker.start(self._database, job, check, wait=False, on_progress=None)
        return None

    def _check_job(self, tables: Tables, kind: str, set_name: str) -> Job:
        """A set has one check of each kind under way at a time."""
        return Job.of_set(self._database.folder, _known(kind), questions.find_set(tables, set_name))


def _known(kind: str) -> str:
    if kind not in KINDS:
        raise JuryroomError(f"There is no check called {quoted(kind)}. Choose from: {listed(KINDS)}.")
    return kind
