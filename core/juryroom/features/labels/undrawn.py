"""Labels that no draw asked for, and which items they stand for."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy

from juryroom import frames

# Labels on this share of the items count as complete without the user's word.
_NEARLY_ALL = 0.95
# A few items can all have a label merely because they were all disputed.
_FEWEST_ITEMS = 30
_UNEVEN = 0.001
_NOT_IMPORTED = {"wave": 0, "from_run": False, "imported": False}
_AGENTS = ["agent", "other_agent"]


def samples(items: pd.DataFrame, imported: pd.DataFrame) -> Iterator[pd.Series]:
    """Each set of items that was sampled at one rate, as a mask of the sampled ones.

    `items` has each one's `agent` and `other_agent`, and whether it is `stale` and `labelled`. `imported` is from
    `store.labels.imported`. Labels stand only for the agents that they touch, and for no later item.
    """
    if imported.empty and not items.labelled.any():
        return
    known = frames.beside(items["item"], imported).set_axis(items.index).fillna(_NOT_IMPORTED)
    items = _with_late_population(items.join(known.astype({"wave": int, "from_run": bool, "imported": bool})))
    for _, wave in items.groupby("wave"):
        large = len(wave) >= _FEWEST_ITEMS or len(wave) == len(items)
        if large and (complete := _complete(wave)) is not None:
            yield complete
            continue
        if not (wave.imported.any() or wave.labelled.sum() >= _FEWEST_ITEMS):
            continue
        couples = (own for _, own in wave.groupby(_AGENTS, dropna=False) if len(own) >= _FEWEST_ITEMS)
        censuses = [complete for complete in map(_complete, couples) if complete is not None]
        if censuses:
            yield (census := pd.concat(censuses).sort_index())
            wave = wave.drop(census.index)
        yield from _at_random(wave)


def _with_late_population(items: pd.DataFrame) -> pd.DataFrame:
    """If a random sample was imported before the items that it was drawn from, put those in its wave."""
    first, later = items[items.wave == items.wave.min()], items[(items.wave > items.wave.min()) & ~items.from_run]
    if (first.selection == "random").all() and not later.imported.any():
        return items.assign(wave=items.wave.mask(items.index.isin(later.index), items.wave.min()))
    return items


def _complete(items: pd.DataFrame) -> pd.Series | None:
    current = items[~items.stale]
    if len(current) and current.labelled.all():
        return items.labelled
    return items.imported if len(current) and current.imported.mean() >= _NEARLY_ALL else None


def _at_random(items: pd.DataFrame) -> Iterator[pd.Series]:
    """One sample, unless its agents were plainly sampled at different rates."""
    given = items.selection.notna()
    agents = pd.concat([items.agent[given], items.other_agent[given].dropna()]).unique()
    of_those_agents = items.agent.isin(agents) & (items.other_agent.isna() | items.other_agent.isin(agents))
    items = items.assign(given=given)[of_those_agents]
    if items.empty:
        return
    groups, rate = items.groupby(_AGENTS, dropna=False).given, items.given.mean()
    spread = (groups.size() * (groups.mean() - rate) ** 2).sum() / max(rate * (1 - rate), np.finfo(float).eps)
    if groups.ngroups > 1 and scipy.special.chdtrc(groups.ngroups - 1, spread) < _UNEVEN:
        yield from (own for _, own in groups if own.any())
    else:
        yield items.given
