"""Propose failure modes: group what people and judges wrote about the failed answers, and name each group."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Integral

import numpy as np
import pandas as pd

from juryroom.domain.records import LONGEST_NAME
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted, quoted
from juryroom.features.failures import modes, queue
from juryroom.features.failures.modes import Mode
from juryroom.features.failures.naming import Namer
from juryroom.features.ratings.table import criterion_of
from juryroom.features.scores import loading
from juryroom.features.scores.sheet import Sheet
from juryroom.models.embedded import sentences
from juryroom.stats import grouping
from juryroom.stats.arrays import Floats
from juryroom.store import notes, questions, ratings
from juryroom.store.database import Database

FEWEST_TEXTS, MOST_TEXTS, MOST_ASKED = 4, 2_000, 50

# The texts nearest a group's centre, from which it is named.
_TYPICAL = 12
# A reason that was given word for word on this many questions restates the verdict, and would swamp the rest.
_STOCK = 5
# These are alike in every text, and say nothing of the failure.
_NOISE = re.compile(r"\bsteps? \d+:|^\W*verdict\b.{0,30}$|^P\(.{1,30}\) = [\d.]+$", re.IGNORECASE | re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?](?:\s+|$)|\n")
_CLAUSE_END = re.compile(r"[,;]\s|\s[–—-]\s|[()]|\s(?=(?:because|although|but|which|so)\s)")
_DEPENDENT = re.compile(r"\s*(?:after|before|when|while|if|since|because|although|which|without|instead)\b", re.I)
_SUBJECT = re.compile(
    r"^(?:(?:and|but|so|because|although|which|then) )?(?:the (?:agent|answer|assistant) |it )?", re.I
)
_LOOSE_END = re.compile(r"(?:\s+(?:a|an|the|of|to|in|on|for|with|and|or|that|by|at|as|is|was))+$", re.IGNORECASE)


@dataclass(frozen=True)
class Grouped:
    """The `modes` just proposed, and how many answers they took by a person's note or else by the judges' reasons."""

    modes: tuple[str, ...]
    by_notes: int
    by_reasons: int
    notes: tuple[str, ...]

    def __str__(self) -> str:
        reasons = f", and the judges' reasons on {self.by_reasons:,} more" if self.by_reasons else ""
        noted = counted(self.by_notes, "answer")
        return f"Proposed {counted(len(self.modes), 'mode')} from the notes on {noted}{reasons}."


def propose(database: Database, scope: Scope, count: int | None, namer: Namer | None) -> Grouped:
    """Replaces the proposals that nobody has touched. The other modes, and their answers, are left alone."""
    if count is not None and (not isinstance(count, Integral) or not 1 <= count <= MOST_ASKED):
        raise JuryroomError(f"Ask for 1 to {MOST_ASKED} groups, or leave the number to Juryroom.")
    sheet = loading.load_any(database, scope)
    found, blind = queue.faults(sheet), queue.waiting(database, scope.set_name)
    with database.read() as tables:
        settled = {id_ for mode in modes.of_set(tables, sheet.set_id) if not mode.proposed for id_ in mode.answers}
    found = found[~found.id.isin(settled)]
    open_ids = set(found.id) - blind
    every = _texts(sheet, found[found.id.isin(open_ids)])
    if len(every) < FEWEST_TEXTS:
        raise JuryroomError(
            f"Grouping takes {FEWEST_TEXTS} failed answers with a note or a reason of their own, besides those in "
            f"the modes that you have worked on, and there are {len(every)}. Write notes on some more."
        )
    texts = every.sample(frac=1, random_state=0).sort_values("noted", ascending=False, kind="stable")[:MOST_TEXTS]
    proposed = _groups(texts, count, namer)
    with questions.editing(database, scope.set_name) as (tables, set_id):
        for earlier in modes.of_set(tables, set_id):
            if earlier.proposed:
                modes.drop(tables, set_id, earlier)
        names = [modes.add(tables, set_id, replace(mode, proposed=True)).name for mode in proposed]
    left_out = {
        "with no note, and no reason or only a stock one": len(open_ids) - len(every),
        "waiting for a blind label": found.id.nunique() - len(open_ids),
        f"beyond the {MOST_TEXTS:,} that are grouped at once": len(every) - len(texts),
    }
    remarks = [f"Left out: {counted(size, 'failed answer')} {why}." for why, size in left_out.items() if size]
    noted = int(texts.noted.sum())
    return Grouped(tuple(names), noted, len(texts) - noted, (*remarks, *(namer.notes() if namer else ())))


def smaller_half(database: Database, scope: Scope, name: str) -> Mode:
    """The smaller of the two groups into which a mode's answers fall."""
    sheet = loading.load_any(database, scope)
    with database.read() as tables:
        mode = modes.named(modes.of_set(tables, sheet.set_id), name)
    found = queue.faults(sheet)
    texts = _texts(sheet, found[found.id.isin(mode.answers)])
    if texts.text.nunique() < 2 or len(halves := _groups(texts, 2, None)) < 2:
        raise JuryroomError(f"The answers tagged {quoted(mode.name)} lack two different notes or reasons to split by.")
    return halves[1]


def _texts(sheet: Sheet, faults: pd.DataFrame) -> pd.DataFrame:
    """For each answer its notes or, without any, its crash, its missed points and the reasons against it."""
    with sheet.database.read() as tables:
        written = notes.notes(tables, sheet.set_id)
        about = notes.described(tables, sheet.set_id, faults.id.unique().tolist())
        unnoted = faults[~faults.id.isin(written.id)]
        said = ratings.of_items(tables, criterion_of(tables, sheet.scope).id, unnoted["item"].unique().tolist())
    scale, said = sheet.criterion.scale, unnoted.merge(said[said.status == "rated"], on="item")
    above = np.array([scale.number(value) for value in said.value]) - np.mean(scale.bounds)
    against = said[np.where(said.high_is_bad, above > 0, above < 0)]
    against = against[against.groupby("justification").question_id.transform("nunique") < _STOCK]
    parts: dict[str, dict[str, None]] = {}
    for frame, column in ((written, "note"), (unnoted, "cause"), (unnoted, "point"), (against, "justification")):
        for id_, text in zip(frame.id, frame[column], strict=True):
            if words := _NOISE.sub("", text).strip():
                parts.setdefault(id_, {})[words] = None
    about = about[about.id.isin(parts)]
    return about.assign(text=["\n".join(parts[id_]) for id_ in about.id], noted=about.id.isin(written.id))


def _groups(texts: pd.DataFrame, count: int | None, namer: Namer | None) -> list[Mode]:
    topics = sentences.embed(texts.variant.tolist()) * (texts.variant != "").to_numpy()[:, None]
    vectors = grouping.without_topics(sentences.embed(texts.text.tolist()), topics)
    labels = grouping.group(vectors, count)
    centres = np.array([vectors[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    found = []
    for label, centre in enumerate(centres):
        own = texts[labels == label].iloc[np.argsort(-vectors[labels == label] @ centre, kind="stable")]
        # A name may reach guests, the report and an outside judge. A person's words make a better one than a judge's.
        public = own if own.private.all() else own[~own.private]
        typical = (public[public.noted] if public.noted.any() else public).drop_duplicates("text")[:_TYPICAL]
        name = _telling_clause(typical.text.tolist(), centre, np.delete(centres, label, axis=0))
        mode = Mode(name, private=bool(own.private.all()), answers=tuple(own.id))
        found.append(namer.name(mode, typical) if namer else mode)
    return found


def _telling_clause(texts: Sequence[str], centre: Floats, others: Floats) -> str:
    """The clause of these texts that is most like the group, and least like the nearest other group."""
    every = (_short(clause) for text in texts for clause in islice(_clauses(text), 12))
    clauses = [clause for clause in dict.fromkeys(every) if re.search(r"\w", clause)]
    if not (clauses := [clause for clause in clauses if " " in clause] or clauses):
        return "Unnamed"
    vectors = sentences.embed(clauses)
    fit = vectors @ centre - (vectors @ others.T).max(axis=1, initial=0) / 2
    best = clauses[int(fit.argmax())]
    return best[0].upper() + best[1:] if best.split()[0].isalpha() else best


def _clauses(text: str) -> Iterator[str]:
    """A sentence that is short enough for a name stays whole, since a part of it may say the opposite."""
    for sentence in _SENTENCE_END.split(text):
        first, *others = [sentence] if len(sentence) <= LONGEST_NAME else _CLAUSE_END.split(sentence)
        yield from (first, *(clause for clause in others if not _DEPENDENT.match(clause)))


def _short(clause: str) -> str:
    words = _SUBJECT.sub("", " ".join(clause.split()), count=1)
    if len(words) <= LONGEST_NAME:
        return words
    return _LOOSE_END.sub("", words[: LONGEST_NAME + 1].rsplit(" ", 1)[0][:LONGEST_NAME])
