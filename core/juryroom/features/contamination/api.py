"""The methods that `contamination` gives a workspace."""

from __future__ import annotations

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from juryroom.defaults import CHECK_CONCURRENCY, NGRAM_WORDS, OTHER_ORDERS
from juryroom.domain.findings import Finding
from juryroom.domain.scope import Filters, Scope
from juryroom.features.base import Base, Names, for_guests
from juryroom.jobs.job import OnProgress
from juryroom.store.runs import Progress

if TYPE_CHECKING:
    from juryroom.features.contamination.asking import Asked
    from juryroom.features.contamination.likelihood_figures import LikelihoodCheck
    from juryroom.features.contamination.order_figures import OrderCheck
    from juryroom.features.contamination.overlap import Scan
    from juryroom.features.contamination.private import PrivateSplit
    from juryroom.features.contamination.safer import SaferScores
    from juryroom.features.contamination.wording_gap import WordingGap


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
        """Look for each question's n-grams of this many `words` in a file or a folder, and store the result.

        Without `wait`, it goes on in a process of its own and gives None: see `check_progress` and `corpus_scans`.
        """
        from juryroom.features.contamination import background, overlap

        options = overlap.options(corpus, words, scheduler, encoding)
        if not wait:
            background.start(self._database, set_name, overlap.KIND, options)
            return None
        found: Scan = background.carry_out(self._database, set_name, overlap.KIND, options, on_progress)
        return found

    def corpus_scans(self, set_name: str) -> list[Scan]:
        """The latest scan of each corpus, oldest first."""
        from juryroom.features.contamination import overlap

        return overlap.scans(self._database, set_name)

    def check_progress(self, kind: str, set_name: str) -> Progress | None:
        """How far the set's latest check of this kind is, or how it ended: `overlap`, `likelihood` or `order`."""
        from juryroom.features.contamination import background

        return background.progress(self._database, set_name, kind)

    def stop_check(self, kind: str, set_name: str) -> None:
        """Ask the check under way to stop. Earlier results stay."""
        from juryroom.features.contamination import background

        background.stop(self._database, set_name, kind)

    def forget_check(self, kind: str, subject: str, set_name: str) -> None:
        """Withdraw the result for one corpus or model, and with it its flags."""
        from juryroom.features.contamination import background

        background.forget(self._database, set_name, kind, subject)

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

        controls = {"control_set": control_set, "control_tag": control_tag}
        options = {"model": str(model), **controls, "base_url": base_url, "concurrency": concurrency}
        options |= {"key_variable": key_variable, "send_private": send_private}
        return self._probe(likelihood, set_name, options, dry_run, wait, on_progress)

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

        size = {"orders": orders, "count": count}
        options = {"agent": str(agent), **size, "base_url": base_url, "concurrency": concurrency}
        options |= {"key_variable": key_variable, "send_private": send_private}
        return self._probe(order, set_name, options, dry_run, wait, on_progress)

    @for_guests
    def order_checks(self, set_name: str) -> list[OrderCheck]:
        """The latest check of each agent, oldest first. It calls no model."""
        from juryroom.features.contamination import order_figures

        return order_figures.results(self._database, set_name)

    def _probe(
        self, check: Any, set_name: str, options: dict[str, Any], dry_run: bool, wait: bool, show: OnProgress | None
    ) -> Asked:
        from juryroom.features.contamination import background

        # Bad input is refused here, before anything is written.
        asked: Asked = check.foresee(self._database, set_name, options)
        if wait and not dry_run:
            asked = background.carry_out(self._database, set_name, check.KIND, options, show)
        elif not dry_run:
            background.start(self._database, set_name, check.KIND, options)
        return asked

    @for_guests
    def wording_gap(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        **filters: Unpack[Filters],
    ) -> WordingGap:
        """Whether each agent scores higher on the original wording than on the accepted variants."""
        from juryroom.features.contamination import wording_gap as wording

        return wording.gap(self._database, Scope(set_name, criterion, raters, run, **filters))

    @for_guests
    def flags(self, set_name: str) -> pd.DataFrame:
        """Each stored `check`, how many questions it `judged` and `flagged`, and whether it counts `by_default`."""
        from juryroom.features.contamination import flagged

        return flagged.overview(self._database, set_name)

    @for_guests
    def flagged_scores(
        self,
        set_name: str,
        *,
        checks: Names = None,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        **filters: Unpack[Filters],
    ) -> SaferScores:
        """Scores on flagged and unflagged questions, and the ranking on the unflagged alone.

        Each of `checks` is a kind, or `kind: subject`. By default all count but answer order.
        """
        from juryroom.features.contamination import flagged

        return flagged.compare(self._database, Scope(set_name, criterion, raters, run, **filters), checks)

    @for_guests
    def cutoffs(self, set_name: str) -> pd.DataFrame:
        """Each agent's `cutoff`, and the name that it was `stated_for`: its own, or its model's."""
        from juryroom.features.contamination import window

        return window.cutoffs(self._database, set_name)

    def set_cutoff(self, agent: str, cutoff: str | date | None) -> str | None:
        """State, for all sets, the year, month or day on which a model's training data ends. None withdraws it."""
        from juryroom.features.contamination import window

        return window.set_cutoff(self._database, agent, cutoff)

    @for_guests
    def window_scores(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        **filters: Unpack[Filters],
    ) -> SaferScores:
        """Scores before and after each agent's cutoff, and the ranking on the questions after the latest."""
        from juryroom.features.contamination import window

        return window.compare(self._database, Scope(set_name, criterion, raters, run, **filters))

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

    def template_scores(
        self,
        set_name: str,
        *,
        criterion: str | None = None,
        raters: Names = None,
        run: int | None = None,
        **filters: Unpack[Filters],
    ) -> pd.DataFrame:
        """Each agent's score on the templates' `instances`. Each template counts as one of the `questions`."""
        from juryroom.features.contamination import procedural

        return procedural.template_scores(self._database, Scope(set_name, criterion, raters, run, **filters))
