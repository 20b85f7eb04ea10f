"""Which questions are in a corpus: the share of each one's n-grams that it holds, and where."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from pathlib import Path
from string import ascii_uppercase

import pandas as pd

from juryroom.domain.findings import Finding, Status
from juryroom.domain.records import Question, digest
from juryroom.domain.scope import Scope
from juryroom.errors import JuryroomError, counted, listed
from juryroom.features.contamination import scan
from juryroom.features.contamination.ngrams import FEWEST_LETTERS, SHARED, Index
from juryroom.features.contamination.scan import Found
from juryroom.files import corpus
from juryroom.files.corpus import Piece
from juryroom.files.text import lookup
from juryroom.jobs import cluster
from juryroom.jobs.worker import Worker
from juryroom.store import checks, questions
from juryroom.store.checks import Check, Row
from juryroom.store.database import Database

KIND, TITLE = "overlap", "corpus overlap"
FEWEST_WORDS, MOST_WORDS = 4, 100

_MOST_NAMED = 1000
_SENTENCE_END = re.compile(r"(?<=[.?!:])(?=\s)|(?<=[\n\u3002\uff01\uff1a\uff1f])")
_COLUMNS = "id overlap flagged found ngrams part reason file place passage marks".split()  # noqa: SIM905
_REASONS = {
    "tiny": f"Not checked: it has fewer than {FEWEST_LETTERS} letters and digits.",
    "textless": "Not checked: it has no text.",
    "brief": f"Found, but fewer than {FEWEST_WORDS} words may be there by chance.",
    "shared": f"Found, but {SHARED} or more questions have this very wording.",
    "whole": "Looked for as a whole.",
    "": None,
}

# For each question, the parts of it to look for: each part's name, and the number of its text in the index.
Sought = list[list[tuple[str, int]]]


@dataclass(frozen=True)
class Scan:
    """`questions` has a row for each question scanned. The `unchecked` have been added or edited since.

    `unreadable_count` files were not read to their end. `unreadable` gives the reason for the first thousand.
    """

    corpus: str
    words: int
    files: int
    text_bytes: int
    unreadable: Mapping[str, str]
    unreadable_count: int
    questions: pd.DataFrame
    unchecked: Sequence[str]
    created: str
    finding: Finding

    def __str__(self) -> str:
        return f"{self.corpus}: {self.finding.evidence} {self.finding.advice}"


class Request:
    """A scan to carry out. Bad input is refused here, before any job starts."""

    def __init__(
        self, set_name: str, path: str | Path, words: int, scheduler: str | None, encoding: str | None
    ) -> None:
        if words not in range(FEWEST_WORDS, MOST_WORDS + 1):
            raise JuryroomError(f"An n-gram has from {FEWEST_WORDS} to {MOST_WORDS} words, not {words}.")
        if scheduler:
            cluster.check_installed()
        lookup(encoding)
        self.set_name, self.root, self.words = set_name, corpus.locate(path), int(words)
        self.scheduler, self.encoding = scheduler, encoding

    def carry_out(self, worker: Worker) -> Scan:
        worker.stop_message = "The scan was stopped before it had a result."
        with questions.reading(worker.database, self.set_name) as (tables, set_id):
            asked = [version.question for version in questions.current(tables, set_id)]
        if not asked:
            raise JuryroomError("The set has no questions. Add or import some first.")
        pieces: list[Piece] = []
        for piece in corpus.pieces(self.root, self.encoding):
            if len(pieces) % 1000 == 0:
                worker.check_for_stop()
                worker.report("Listing the files")
            pieces.append(piece)
        index, sought = _index(asked, self.words)
        found = _scan(index, pieces, self.scheduler, worker)

        unreadable = {pieces[number].name: why for number, why in sorted(found.problems.items())}
        if not (text_bytes := sum(found.text_bytes.values())):
            causes = listed(f"{name} ({why})" for name, why in unreadable.items())
            advice = f"Unreadable: {causes}" if causes else "Check the path."
            raise JuryroomError(f"{self.root} holds no text to scan. {advice}")
        path = digest(str(self.root.resolve()))
        report = {
            "words": self.words,
            "path": path,
            "files": len({piece.path for piece in pieces}),
            "text_bytes": text_bytes,
            "unreadable": dict(list(unreadable.items())[:_MOST_NAMED]),
            "unreadable_count": len(unreadable),
        }
        rows = list(_rows(asked, sought, index, pieces, found))
        with worker.database.write() as tables:
            name = _name(self.root, path, checks.current(tables, set_id, KIND))
            checks.add(tables, set_id, KIND, name, report, rows)
            return _read(checks.current(tables, set_id, KIND)[-1])


def scans(database: Database, set_name: str) -> list[Scan]:
    with database.read() as tables:
        stored = checks.current(tables, questions.find_set(tables, set_name), KIND)
    return [_read(one) for one in stored]


def findings(database: Database, scope: Scope) -> list[Finding]:
    """One finding for each corpus, about the whole set."""
    advice = "Scan any training or fine-tuning data that you have for the questions."
    none = Finding(TITLE, "", "not checked", "No corpus has been scanned.", advice)
    return [one.finding for one in scans(database, scope.set_name)] or [none]


def _index(asked: Sequence[Question], words: int) -> tuple[Index, Sought]:
    """Choices and context are sought only if the text alone does not identify the question.

    Each other turn of the user's is sought by itself, so no n-gram spans two turns or holds the name of a role.
    A corpus often holds the passage that a question asks about without holding the question.
    """

    def build() -> tuple[Index, Sought]:
        users: dict[str, set[object]] = defaultdict(set)
        for question, own in zip(asked, parts, strict=True):
            # The later questions of a conversation repeat its earlier turns, which makes those no boilerplate.
            asks = *map(_plain, question.user_turns()), frozenset(map(_plain, question.choices)), question.context
            for _, text in own:
                users[text].add(question.conversation or asks)
        numbers = {text: number for number, text in enumerate(users)}
        index = Index(list(users), [*map(len, users.values())], words)
        return index, [[(part, numbers[text]) for part, text in own] for own in parts]

    turns = list(map(_named_turns, asked))
    trimmed = iter(_trimmed([text for own in turns for text in own.values()]))
    parts = [[(name, next(trimmed)) for name in own] for own in turns]
    index, sought = build()
    counts = index.counts()
    for question, own, [(_, number), *_] in zip(asked, parts, sought, strict=True):
        if _doubt(index, number, counts[number]):
            labelled = " ".join(map(" ".join, zip(ascii_uppercase, question.choices, strict=False)))
            others = ("choices", " ".join(question.choices)), ("choices", labelled), ("context", question.context)
            own += [(part, _plain(text)) for part, text in others if text]
    return build() if sum(map(len, parts)) > sum(map(len, sought)) else (index, sought)


def _named_turns(question: Question) -> dict[str, str]:
    """The question's text, and then the user's other turns under their numbers."""
    turns = question.user_turns()
    own = len(turns) - len(question.turns)
    return {"question": question.text} | {f"turn {n}": text for n, text in enumerate(turns, start=1) if n != own}


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


def _trimmed(texts: Sequence[str]) -> list[str]:
    """Without the sentences at either end that other questions have too, such as an instruction."""
    sentences = {text: [one for one in map(_plain, _SENTENCE_END.split(text)) if one] for text in texts}
    uses = Counter(sentence for distinct in set(map(tuple, sentences.values())) for sentence in set(distinct))

    def trimmed(text: str) -> str:
        own = [number for number, sentence in enumerate(sentences[text]) if uses[sentence] < SHARED]
        if not own or own[-1] - own[0] + 1 == len(sentences[text]):
            return _plain(text)
        rest = " ".join(sentences[text][own[0] : own[-1] + 1])
        words = re.findall(r"[\u3040-\u9fff]{2}|[^\W_]+", rest)
        return rest if len(words) >= FEWEST_WORDS and len("".join(words).encode()) >= FEWEST_LETTERS else _plain(text)

    return [*map(trimmed, texts)]


def _doubt(index: Index, text: int, ngrams: int) -> str:
    """Why finding this text would not show that its question was copied."""
    if not ngrams:
        return "tiny"
    return "brief" if index.words[text] < FEWEST_WORDS else "shared" if index.shared[text] else ""


def _scan(index: Index, pieces: Sequence[Piece], scheduler: str | None, worker: Worker) -> Found:
    total, began = sum(piece.size for piece in pieces), time.monotonic()

    def on_bytes(done: int) -> None:
        left = (time.monotonic() - began) * (total - done) / done if 0 < done < total else None
        worker.check_for_stop()
        worker.progress = replace(worker.progress, done=done // 1024, total=total // 1024, seconds_left=left)
        worker.report(f"Read {size(done)} of {size(total)}")

    on_bytes(0)
    return scan.on_cluster(scheduler, index, pieces, on_bytes) if scheduler else scan.on_cores(index, pieces, on_bytes)


def size(count: int) -> str:
    units = [(1000**power, unit) for power, unit in enumerate(("kB", "MB", "GB", "TB"), 1) if count >= 1000**power]
    return f"{count / units[-1][0]:,.1f} {units[-1][1]}" if units else counted(count, "byte")


def _rows(asked: list[Question], sought: Sought, index: Index, pieces: list[Piece], found: Found) -> Iterator[Row]:
    ngrams, met = index.counts().tolist(), index.counts(found.grams).tolist()
    # The lines or rows of its file before each piece; unknown after a piece that was not read to its end.
    before: list[int | None] = []
    for number, piece in enumerate(pieces):
        known = before[-1] if piece.start and number - 1 not in found.problems else None
        before.append(0 if not piece.start else None if known is None else known + found.records[number - 1])

    for question, own in zip(asked, sought, strict=True):
        telling = [(part, text) for part, text in own if not _doubt(index, text, ngrams[text])]
        part, text = max(telling, key=lambda one: met[one[1]] / ngrams[one[1]], default=own[0])
        if not met[text] and met[own[0][1]]:
            part, text = own[0]
        doubt = _doubt(index, text, ngrams[text])
        undecided = bool(doubt) and met[text] == ngrams[text]
        how = doubt if undecided else "whole" if index.whole[text] else ""
        if how == "tiny" and not any(question.user_turns()):
            how = "textless"
        detail = {"part": part, "ngrams": ngrams[text], "found": met[text], "how": how}
        if passage := found.passages.get(text):
            ends, earlier = list(accumulate(map(len, passage.parts))), before[passage.piece]
            detail |= {
                "file": pieces[passage.piece].name,
                "place": None if earlier is None else f"{passage.unit} {earlier + passage.record + 1}",
                "passage": "".join(passage.parts),
                "marks": [[start, end] for start, end in zip(ends[::2], ends[1::2], strict=False) if start < end],
            }
        yield Row(question.key, question.basis, None if undecided else met[text] > 0, detail)


def _name(root: Path, path: str, earlier: Sequence[Check]) -> str:
    """The corpus's earlier name, or else the shortest end of its path that no other corpus has as its name."""
    paths = {one.subject: one.report["path"] for one in earlier}
    tails = (Path(*root.parts[-count:]).as_posix() for count in range(1, len(root.parts) + 1))
    earlier_names = (name for name in paths if paths[name] == path)
    name = next(chain(earlier_names, (tail for tail in tails if tail not in paths)), str(root))
    return name.encode(errors="replace").decode()


def _read(stored: Check) -> Scan:
    rows = []
    for key, _, flagged, detail in stored.rows:
        share = detail["found"] / detail["ngrams"] if detail["ngrams"] else None
        rows.append({**detail, "id": key, "overlap": share, "flagged": flagged, "reason": _REASONS[detail["how"]]})
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"overlap": float, "flagged": "boolean"})
    report = {name: value for name, value in stored.report.items() if name != "path"}
    return Scan(
        stored.subject,
        **report,
        questions=table,
        unchecked=stored.unchecked,
        created=stored.created,
        finding=_finding(stored),
    )


def _finding(stored: Check) -> Finding:
    report, flags = stored.report, Counter(row.flagged for row in stored.rows)
    unread, textless = report["unreadable_count"], sum(row.detail["how"] == "textless" for row in stored.rows)
    named = f": {listed(report['unreadable'], unread)}" if report["unreadable"] else ""
    gaps = {
        f"{counted(unread, 'file')} could not be read to the end{named}.": unread,
        f"{counted(flags[None] - textless, 'question')}: too short or too alike to tell.": flags[None] - textless,
        f"{counted(textless, 'question')}: not checked, for having no text.": textless,
        f"{counted(len(stored.unchecked), 'question')}: added or edited since the scan.": len(stored.unchecked),
    }
    status: Status = "evidence" if flags[True] else "inconclusive" if any(gaps.values()) else "no evidence"
    evidence = (
        f"Found {flags[True]:,} of {counted(flags[True] + flags[False], 'question')}, whole or {report['words']} words "
        f"in a row, in {size(report['text_bytes'])} of text in {counted(report['files'], 'file')}."
    )
    if not any(row.detail["ngrams"] for row in stored.rows):
        status, evidence = "not checked", "None of the questions, as they are now, was looked for in this corpus."
    if flags[True]:
        advice = "Read the passages. If a model was trained on this corpus, score it on the unflagged questions."
    elif unread or stored.unchecked:
        advice = f"{'Mend or remove those files, then scan' if unread else 'Scan'} again."
    else:
        advice = "This covers only this corpus, and no paraphrase or translation."
    return Finding(TITLE, stored.subject, status, " ".join([evidence, *filter(gaps.get, gaps)]), advice)
