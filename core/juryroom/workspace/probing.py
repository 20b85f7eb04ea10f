"""The checks that ask a model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from juryroom import lazy
from juryroom.defaults import CHECK_CONCURRENCY, OTHER_ORDERS
from juryroom.features.base import Base
from juryroom.jobs import OnProgress

if TYPE_CHECKING:
    from juryroom.contamination import background, likelihood, likelihood_figures, order, order_figures
    from juryroom.contamination.asking import Asked
    from juryroom.contamination.likelihood_figures import LikelihoodCheck
    from juryroom.contamination.order_figures import OrderCheck
else:
    background, likelihood, likelihood_figures, order, order_figures = lazy.modules(
        "juryroom.contamination", "background, likelihood, likelihood_figures, order, order_figures"
    )


class Probing(Base):
    # Calls that are stored are not made again. `dry_run` only counts the others. Without `wait`, a check goes on in
    # a process of its own: see `check_progress`.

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
        controls = {"control_set": control_set, "control_tag": control_tag}
        options = {"model": str(model), **controls, "base_url": base_url, "concurrency": concurrency}
        options |= {"key_variable": key_variable, "send_private": send_private}
        return self._probe(likelihood, set_name, options, dry_run, wait, on_progress)

    def likelihood_checks(self, set_name: str) -> list[LikelihoodCheck]:
        """The latest check of each model, oldest first. It calls no model."""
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
        size = {"orders": orders, "count": count}
        options = {"agent": str(agent), **size, "base_url": base_url, "concurrency": concurrency}
        options |= {"key_variable": key_variable, "send_private": send_private}
        return self._probe(order, set_name, options, dry_run, wait, on_progress)

    def order_checks(self, set_name: str) -> list[OrderCheck]:
        """The latest check of each agent, oldest first. It calls no model."""
        return order_figures.results(self._database, set_name)

    def _probe(
        self, check: Any, set_name: str, options: dict[str, Any], dry_run: bool, wait: bool, show: OnProgress | None
    ) -> Asked:
        # Bad input is refused here, before anything is written.
        asked: Asked = check.foresee(self._database, set_name, options)
        if wait and not dry_run:
            asked = background.carry_out(self._database, set_name, check.KIND, options, show)
        elif not dry_run:
            background.start(self._database, set_name, check.KIND, options)
        return asked
