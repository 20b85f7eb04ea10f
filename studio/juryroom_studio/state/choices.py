"""The chosen set, run, criterion, raters and filters. They carry across pages and live in the URL."""

import uuid
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NoReturn, TypedDict, TypeVar, Unpack

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from juryroom.domain.records import digest
from juryroom.domain.scales import fold
from juryroom.domain.scope import Filters
from juryroom.errors import counted
from juryroom.features.ratings import FEW_RATERS
from juryroom.features.sets import Imported
from juryroom.workspace import Workspace
from juryroom_studio.state import reads
from juryroom_studio.state.navigation import page as page

Option = TypeVar("Option", bound=str)

_ALL_RUNS = "All"
# The choices that outlast a change of set. In Review, losing the mode would turn blind labels into rulings.
_OF_NO_SET = ("rubric", "as", "mode", "quick")
_FILTERS = {"agents": ("Agents", "agent"), "tags": ("Tags", "tag"), "formality": ("Formality", "level")}


class Scope(Filters):
    """The row of choices above a page's figures, as arguments for the workspace."""

    criterion: str
    run: int | None
    raters: list[str] | None


class Look(TypedDict, total=False):
    width: int
    label_visibility: Literal["visible", "collapsed"]
    help: str | None


class Binding(TypedDict):
    key: str
    on_change: Callable[[], None]


@dataclass(frozen=True)
class Shortlist:
    """The items behind a figure, which Review shows in place of the queue.

    `origin` is the figure's page, and `chosen` what was chosen there.
    """

    set_name: str
    criterion: str
    items: tuple[str, ...]
    title: str
    raters: list[str] | None
    origin: str
    chosen: dict[str, list[str]]

    def go_back(self) -> NoReturn:
        st.session_state.chosen = dict(self.chosen)
        st.switch_page(page(self.origin))


def link(title: str, label: str, *, key: str = "", **chosen: str | Sequence[str]) -> None:
    """A button-like link to a page, with choices. A `key` tells it from others with the same.

    Use it wherever a fragment redraws on a timer. After `st.switch_page`, a late tick would blank the new page.
    """
    _link(title, label, digest(title, label, key, chosen), chosen)


def step(title: str, view: str, label: str, key: str, *, whole: bool = True) -> None:
    """A link to one view of a page, on the chosen criterion. Several lines may lead to the same step.

    A line on the `whole` set clears the run, the raters and the filters, or the page would show other figures.
    """
    widest = {"run": _ALL_RUNS} | dict.fromkeys(("raters", *_FILTERS), "")
    cleared = {name: [value] for name, value in widest.items() if whole and get(name)}
    chosen = {"criterion": get("criterion")} | cleared | ({title.lower(): [view]} if view else {})
    _link(title, label, digest(key), chosen)


def _link(title: str, label: str, key: str, chosen: Mapping[str, str | Sequence[str]]) -> None:
    with st.container(key=f"link_{key}", width="content"):
        if title != st.session_state.page:
            st.page_link(page(title), label=label, icon="", query_params={"set": get("set"), **chosen})
        # A page reads its URL only on arriving, so a link to another of its own views would do nothing.
        elif st.button(label, key=f"go_{key}"):
            for name, values in chosen.items():
                put(name, *([values] if isinstance(values, str) else values))
            st.rerun()


def arrive(title: str) -> None:
    """Call once at the top of each script run. On arriving at a page, the choices in its URL come first."""
    st.session_state.setdefault("chosen", {})
    st.session_state.just_arrived = st.session_state.get("page") != title
    for name in sorted(st.query_params, key="set".__ne__) if st.session_state.just_arrived else ():
        put(name, *st.query_params.get_all(name))
    st.session_state.page = title
    st.session_state.in_url = {}
    if title != "Review":
        put("list")


def get(name: str) -> list[str]:
    return list(st.session_state.chosen.get(name, []))


def put(name: str, *values: str) -> None:
    if name == "set" and get(name) not in ([], list(values)):
        st.session_state.chosen = {kept: get(kept) for kept in _OF_NO_SET}
    st.session_state.chosen[name] = list(values)


def publish(name: str, *values: str) -> None:
    """Choose, and show it in this page's URL."""
    put(name, *values)
    st.session_state.in_url[name] = list(values)


def write_url() -> None:
    """Call once at the end of each script run."""
    wanted = {name: values for name, values in st.session_state.in_url.items() if values}
    if wanted != {name: st.query_params.get_all(name) for name in st.query_params}:
        st.query_params.from_dict(wanted)


def set_name() -> str | None:
    return next(iter(get("set")), None)


def size(set_name: str) -> int:
    return int(reads.workspace().sets().set_index("name").questions[set_name])


def show_set(name: str, summary: Imported | None = None) -> None:
    """Go to a set's questions, saying what has just been stored."""
    stored = {fold(known): known for known in reads.workspace().sets().name}
    put("set", stored.get(fold(name), name))
    say_stored(summary)
    st.rerun()


def say_stored(summary: Imported | None) -> None:
    """The Questions page shows this until the user leaves it or the set, so that nothing shifts under the pointer."""
    st.session_state.stored = set_name(), summary


def pick_set(names: Sequence[str]) -> None:
    if names and set_name() not in (None, *names):
        st.warning("The set in this link is not in this workspace. Showing the first set instead.")
    if names:
        one("Set", "set", names)
    else:
        publish("set")


def bind(name: str, value: str | bool | list[str]) -> Binding:
    """A widget's options that make it start at `value`, which goes into the URL, and remember what is chosen next."""
    key = f"choose_{name}"

    def chosen() -> list[str]:
        now = st.session_state[key]
        return [] if not now else ["yes"] if now is True else [now] if isinstance(now, str) else list(now)

    st.session_state[key] = value
    publish(name, *chosen())
    return Binding(key=key, on_change=lambda: put(name, *chosen()))


def one(
    label: str, name: str, options: Collection[Option], describe: Callable[[Option], str] = str, **look: Unpack[Look]
) -> Option:
    """A select box that starts at the remembered choice. If `options` is a dict, it shows their titles from that."""
    chosen = _remembered(name, options)
    titles = options.__getitem__ if isinstance(options, dict) else describe
    st.selectbox(label, list(options), format_func=titles, **bind(name, chosen), **look)
    return chosen


def _remembered(name: str, options: Collection[Option]) -> Option:
    """The option that was chosen last, or else the first."""
    return next((option for value in get(name) for option in options if option == value), next(iter(options)))


def view(counts: Mapping[str, int | None], page_name: str) -> str:
    """Which of a page's lists is shown: the first, until the user picks one and for as long as that one is there."""
    picked, key = picked_view(page_name), f"view_{page_name}_{list(counts.items())}"
    shown = st.session_state[key] = picked if picked is not None and picked in counts else next(iter(counts))
    titles = {name: name if count is None else f"{name} · {count:,}" for name, count in counts.items()}
    remembered = f"view_{page_name}"
    _tabs(titles, Binding(key=key, on_change=lambda: st.session_state.update({remembered: st.session_state[key]})))
    return shown


def picked_view(page_name: str) -> str | None:
    """What the user last picked in `view`."""
    picked: str | None = st.session_state.get(f"view_{page_name}")
    return picked


def tab(name: str, titles: Mapping[Option, str]) -> Option:
    """Which of a page's views is shown. Unlike Streamlit's tabs, it leaves the others uncomputed."""
    chosen = _remembered(name, titles)
    _tabs(titles, bind(name, chosen))
    return chosen


def _tabs(titles: Mapping[Option, str], binding: Binding) -> None:
    describe = titles.__getitem__
    st.segmented_control("Show", titles, required=True, format_func=describe, label_visibility="collapsed", **binding)


def switch(label: str, name: str, *, help: str | None = None) -> bool:
    return st.toggle(label, **bind(name, bool(get(name))), help=help)


def raters(name: str, set_name: str) -> list[str] | None:
    """None for all raters."""
    return several("Raters", name, list(reads.workspace().raters(set_name).name), "All raters")


def if_many(label: str, name: str, set_name: str, if_none: str, *, people: bool = False) -> list[str] | None:
    """A choice among the judges, and perhaps the people, which is offered only where a view cannot show them all."""
    known = reads.workspace().raters(set_name)
    names = list(known.name if people else known.name[known.kind != "human"])
    return several(label, name, names, if_none) if len(names) > FEW_RATERS else None


def several(label: str, name: str, options: Sequence[str], if_none: str) -> list[str] | None:
    """A multiple choice that starts at the remembered one. None while it is empty."""
    chosen = [value for value in get(name) if value in options]
    st.multiselect(label, options, placeholder=if_none, **bind(name, chosen))
    return chosen or None


def filters(set_name: str, without: Collection[str] = ()) -> Filters:
    """Agents, tags and formality levels, behind a button that says which of them narrow the page."""
    if not (offered := _offered_filters(set_name, without)):
        return {}
    with _filter_button(offered, []):
        return _pick_filters(offered)


def scope(set_name: str, without: Collection[str] = ()) -> Scope:
    criterion, run = criterion_and_run(set_name)
    return {"criterion": criterion, "run": run, "raters": raters("raters", set_name), **filters(set_name, without)}


def scope_in_one(set_name: str, criterion: str, raters_name: str) -> Scope:
    """With the run and the raters behind the filters' button too, where there is room for only one control."""
    offered, names = _offered_filters(set_name, ()), set(reads.workspace().raters(set_name).name)
    narrowed = [f"run {number}" for number in get("run") if number in _run_numbers(set_name)]
    if chosen := names.intersection(get(raters_name)):
        narrowed.append(counted(len(chosen), "rater"))
    with _filter_button(offered, narrowed):
        run, some = _pick_run(set_name), raters(raters_name, set_name)
        return {"criterion": criterion, "run": run, "raters": some, **_pick_filters(offered)}


def _offered_filters(set_name: str, without: Collection[str]) -> dict[str, list[str]]:
    known = reads.cached(Workspace.filters, set_name)
    return {name: known[name] for name in _FILTERS if name not in without and known[name]}


def _filter_button(offered: Mapping[str, list[str]], narrowed: list[str]) -> DeltaGenerator:
    in_use = {name: len(set(get(name)) & set(options)) for name, options in offered.items()}
    narrowed = narrowed + [counted(count, _FILTERS[name][1]) for name, count in in_use.items() if count]
    label = f"Only {', '.join(narrowed)}" if narrowed else "Filter"
    button = st.popover(
        label, icon=":material/filter_list:", type="primary" if narrowed else "secondary", key="filters"
    )
    return button.container(width=340)


def _pick_filters(offered: Mapping[str, list[str]]) -> Filters:
    chosen = {name: several(_FILTERS[name][0], name, options, "All") for name, options in offered.items()}
    return Filters(agents=chosen.get("agents"), tags=chosen.get("tags"), formality=chosen.get("formality"))


def open_in_review(
    items: Iterable[str], title: str, *, criterion: str, raters: Sequence[str] | None = None
) -> NoReturn:
    """Go to Review with these items of the chosen set, in this order, showing the verdicts of `raters`."""
    key, shown = uuid.uuid4().hex[:12], None if raters is None else list(raters)
    origin = st.session_state.page, dict(st.session_state.chosen)
    _kept_shortlist(key).append(Shortlist(get("set")[0], criterion, tuple(dict.fromkeys(items)), title, shown, *origin))
    put("list", key)
    st.switch_page(page("Review"))


def shortlist() -> Shortlist | None:
    """The items that a figure sent to Review. They are too many for the URL, which holds a key to them."""
    for key in get("list")[:1]:
        for found in _kept_shortlist(key):
            if found.set_name == set_name():
                publish("list", key)
                return found
        st.warning("The items in this link were kept only until the studio closed. Showing the whole queue instead.")
        put("list")
    return None


@st.cache_resource(max_entries=64, show_spinner=False)
def _kept_shortlist(key: str) -> list[Shortlist]:
    return []


def private_too(set_name: str) -> bool:
    """Whether a file may hold the set's private questions. Asks only if it has some."""
    hidden = len(reads.cached(Workspace.questions, set_name, split="private"))
    return bool(hidden) and st.checkbox(f"Include the {counted(hidden, 'private question')} (--private)")


def rated_set() -> str | None:
    """The chosen set, if it has verdicts."""
    name = set_name()
    return name if name and len(reads.workspace().criteria(name)) else None


def criterion_of(set_name: str) -> str | None:
    """The chosen criterion, or the set's first. None if it has no verdicts."""
    names = _criteria(set_name)
    return next((name for name in [*get("criterion"), *names] if name in names), None)


def pick_criterion(set_name: str, width: int = 170) -> str:
    return one("Criterion", "criterion", _criteria(set_name), width=width)


def _criteria(set_name: str) -> list[str]:
    """First each criterion's version that was run last. When that changes, it replaces the chosen one."""
    newest = reads.workspace().newest_criteria(set_name)
    runs = reads.workspace().runs(set_name) if len(set(newest.values())) < len(newest) else []
    ran_last = {newest.get(name): name for run in reversed(runs) if run.done for name in run.criteria}
    current = {name: ran_last.get(latest, latest) for name, latest in newest.items()}
    known, st.session_state[f"criteria_{set_name}"] = st.session_state.get(f"criteria_{set_name}", current), current
    if (chosen := next(iter(get("criterion")), "")) in current and known.get(chosen) != current[chosen]:
        put("criterion", current[chosen])
    return list(dict.fromkeys([*current.values(), *current]))


def criterion_and_run(set_name: str) -> tuple[str, int | None]:
    return pick_criterion(set_name), _pick_run(set_name)


def _run_numbers(set_name: str) -> list[str]:
    return [str(run.number) for run in reads.workspace().runs(set_name) if run.done]


def _pick_run(set_name: str) -> int | None:
    if not (numbers := _run_numbers(set_name)):
        return None
    run = one("Run", "run", [_ALL_RUNS, *numbers], lambda n: n if n == _ALL_RUNS else f"Run {n}", width=120)
    return None if run == _ALL_RUNS else int(run)
