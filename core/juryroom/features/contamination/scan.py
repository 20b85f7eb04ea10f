"""Search a corpus on every core, or on a Dask cluster. The result does not depend on who reads which piece when.

The cores are used by threads: the work is done inside NumPy, zlib and Arrow, which let other threads run. So all share
one index, and a script needs no `__main__` guard.
"""

import json
import os
import re
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice, pairwise
from queue import Empty, SimpleQueue
from typing import NamedTuple

import numpy as np

from juryroom.errors import JuryroomError
from juryroom.features.contamination.letters import Letters, Places
from juryroom.features.contamination.ngrams import Hits, Index
from juryroom.files import corpus
from juryroom.files.corpus import Block, Piece
from juryroom.jobs.cluster import Cluster
from juryroom.stats.arrays import Mask

# Blocks overlap by this much beside the longest n-gram's own bytes, which leaves room for any likely spacing.
REACH_BYTES = 2**14

# These keep memory under 1 GB. A Parquet reader holds a page of each column, and a page can be large.
_MOST_THREADS, _MOST_OPEN, _MOST_PARQUET = 16, 8, 2

_TICK_SECONDS = 0.25
_EDGE_BYTES, _CONTEXT_BYTES, _PASSAGE_BYTES = 16, 160, 1500
_GAP_LETTERS = 100
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/nrtbf])+')

OnBytes = Callable[[int], None]


class Passage(NamedTuple):
    """`parts` alternate between the text around the matches and the matches. `record` counts from 0 in its piece."""

    rank: tuple[int, ...]
    piece: int
    unit: str
    record: int
    parts: list[str]


@dataclass
class Found:
    """Which n-grams were met, and each text's best passage: the one with most of them, and then the first.

    For each piece it has the bytes of text, the lines or rows, and why reading failed. `read` counts bytes so far.
    """

    grams: Mask
    passages: dict[int, Passage] = field(default_factory=dict)
    text_bytes: dict[int, int] = field(default_factory=dict)
    records: dict[int, int] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)
    read: int = 0

    def offer(self, text: int, passage: Passage) -> None:
        self.passages[text] = max(passage, self.passages.get(text, passage))

    def merge(self, grams: Places, part: "Found") -> None:
        """Add the n-grams met in other pieces, and the rest of what was found there."""
        self.grams[grams] = True
        self.read += part.read
        self.text_bytes |= part.text_bytes
        self.records |= part.records
        self.problems |= part.problems
        for text, passage in part.passages.items():
            self.offer(text, passage)


def on_cores(index: Index, pieces: Sequence[Piece], on_bytes: OnBytes) -> Found:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads, scan = min(cores, _MOST_THREADS), _Scan(index, list(enumerate(pieces)))
    with closing(scan), ThreadPoolExecutor(threads) as pool:
        try:
            working = {pool.submit(scan.work) for _ in range(threads)}
            while working:
                ended, working = wait(working, _TICK_SECONDS, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
                on_bytes(scan.found.read)
        finally:
            scan.stopping = True
    return scan.found


def on_cluster(address: str, index: Index, pieces: Sequence[Piece], on_bytes: OnBytes) -> Found:
    with closing(_Cluster(address)) as cluster:
        return cluster.scan(index, pieces, on_bytes)


@dataclass(eq=False)
class _Reader:
    number: int
    piece: Piece
    blocks: Generator[Block, None, None]
    lock: threading.Lock = field(default_factory=threading.Lock)
    read: int = 0


class _Scan:
    """A thread reads a block from an open piece that no other is reading, and else opens the next piece."""

    def __init__(self, index: Index, pieces: Sequence[tuple[int, Piece]]) -> None:
        self.found, self.stopping = Found(np.zeros(len(index.owners), bool)), False
        self._index, self._waiting = index, deque(pieces)
        self._open: deque[_Reader] = deque()
        # The hits, the piece and the offset of each text's best passage so far.
        self._best = np.zeros((3, len(index.words)), np.int64)
        self._most = _MOST_PARQUET if any(piece.name.endswith(".parquet") for _, piece in pieces) else _MOST_OPEN
        self._lock = threading.Lock()

    def work(self) -> None:
        while not self.stopping and (reader := self._reader()):
            if block := self._next(reader):
                self._search(reader.number, block)

    def close(self) -> None:
        for reader in self._open:
            reader.blocks.close()

    def _reader(self) -> _Reader | None:
        with self._lock:
            if free := next((reader for reader in self._open if not reader.lock.locked()), None):
                return free
            if self._waiting and len(self._open) < self._most:
                number, piece = self._waiting.popleft()
                # An escape takes up to six bytes for each letter.
                self._open.append(_Reader(number, piece, corpus.blocks(piece, REACH_BYTES + 6 * self._index.longest)))
            else:
                self._open.rotate()
            return self._open[-1] if self._open else None

    def _next(self, reader: _Reader) -> Block | None:
        with reader.lock:
            try:
                block = next(reader.blocks, None)
            except corpus.Unreadable as why:
                block, self.found.problems[reader.number] = None, str(why)
            with self._lock:
                read = block.read if block else reader.piece.size
                self.found.read, reader.read = self.found.read + read - reader.read, read
                if block:
                    self.found.text_bytes[reader.number] = block.offset + block.own
                    self.found.records[reader.number] = block.records_after
                elif reader in self._open:
                    self._open.remove(reader)
            return block

    def _search(self, number: int, block: Block) -> None:
        letters = Letters(block.data, block.escaped)
        hits = self._index.search(letters)
        if not len(hits.grams):
            return
        separators = cache(lambda: np.flatnonzero(np.frombuffer(block.data, np.uint8) == block.separator))
        first, last = letters.places[hits.starts], letters.places[hits.ends - 1]
        records = np.zeros_like(first) if block.flows else separators().searchsorted(first)
        # What lies at a cut is seen whole in the neighbouring block.
        sure = (first >= _EDGE_BYTES * block.cut[0]) & (last < len(block.data) - _EDGE_BYTES * block.cut[1])
        sure &= block.flows or records == separators().searchsorted(last)
        if not sure.any():
            return
        hits, records = hits.only(sure), records[sure]
        self.found.grams[hits.grams] = True
        texts, sizes, firsts, order = _longest_runs(self._index.owners[hits.grams], hits, records)
        with self._lock:
            # Most runs of a common phrase are no longer than one that came before this block.
            best, piece, offset = self._best[:, texts]
            earlier = (piece < number) | ((piece == number) & (offset < block.offset))
            worth = sizes >= best + earlier
        for text, size, at in zip(*(column[worth].tolist() for column in (texts, sizes, firsts)), strict=True):
            run = order[at : at + size]
            start = int(letters.places[hits.starts[run[0]]])
            rank, record = (size, -number, -(block.offset + start)), int(separators().searchsorted(start))
            parts = _parts(block, letters, hits.starts[run], hits.ends[run])
            passage = Passage((*rank, sum(map(len, parts))), number, block.unit, block.records + record, parts)
            with self._lock:
                self.found.offer(text, passage)
                self._best[:, text] = np.abs(self.found.passages[text].rank[:3])


def _longest_runs(texts: Places, hits: Hits, records: Places) -> tuple[Places, Places, Places, Places]:
    """For each text, its longest run of hits that lie close together and in the text's own order.

    Returns the texts, each run's size and start, and the sorting of the hits that those starts refer to.
    """
    order = np.argsort(texts << 32 | hits.starts, kind="stable")
    texts, records, (starts, ends, grams) = texts[order], records[order], hits.only(order)
    goes_on = (np.diff(texts) == 0) & (np.diff(records) == 0) & (np.diff(grams) > 0)
    firsts = np.flatnonzero(np.append(True, ~goes_on | (starts[1:] - ends[:-1] > _GAP_LETTERS)))
    sizes = np.diff(firsts, append=len(order))
    ranked = np.lexsort((-sizes, texts[firsts]))
    best = ranked[np.unique(texts[firsts[ranked]], return_index=True)[1]]
    return texts[firsts[best]], sizes[best], firsts[best], order


def _parts(block: Block, letters: Letters, starts: Places, ends: Places) -> list[str]:
    apart = np.flatnonzero(starts[1:] > ends[:-1])
    spans = zip(starts[np.append(0, apart + 1)], ends[np.append(apart, -1)], strict=True)
    cuts = [cut for start, end in spans for cut in (int(letters.places[start]), letters.end_of(end - 1))]
    low, high = max(cuts[0] - _CONTEXT_BYTES, 0), min(cuts[-1] + _CONTEXT_BYTES, cuts[0] + _PASSAGE_BYTES)
    raw = [block.data[min(start, high) : min(end, high)] for start, end in pairwise([low, *cuts, high])]
    if not block.flows:
        separator = bytes([block.separator])
        raw[0], raw[-1] = raw[0].rpartition(separator)[2], raw[-1].partition(separator)[0]
    # The text around may be cut inside a character.
    parts = [part.decode(errors="ignore") for part in raw]
    if block.escaped:
        decoded = (_ESCAPES.sub(lambda found: json.loads(f'"{found[0]}"'), part) for part in parts)
        parts = [part.encode(errors="replace").decode() for part in decoded]
    # The text around is cut at whole words.
    if len(raw[0]) == _CONTEXT_BYTES:
        parts[0] = "…" + re.sub(r"^\S{0,20}", "", parts[0])
    if (len(raw[-1]) == high - cuts[-1] and high < len(block.data)) or high < cuts[-1]:
        parts[-1] = re.sub(r"\S{0,20}\Z", "", parts[-1]) + "…"
    return parts


class _Cluster(Cluster):
    def scan(self, index: Index, pieces: Sequence[Piece], on_bytes: OnBytes) -> Found:
        found, batches = Found(np.zeros(len(index.owners), bool)), _batches(pieces)
        ended: SimpleQueue[Future[tuple[Places, Found]]] = SimpleQueue()
        with self._dask_errors():
            [sent] = self._client.scatter([index], broadcast=True, hash=False)
        while True:
            with self._dask_errors():
                # A few for each thread, so that neither the scheduler nor this process holds every result at once.
                room = max(4 * sum(self._client.nthreads().values()), 1) - len(self._futures)
                for batch in islice(batches, max(room, 0)):
                    self._futures.add(future := self._client.submit(_scan_batch, sent, batch, pure=False))
                    future.add_done_callback(ended.put)
            if not self._futures:
                return found
            with self._dask_errors(), suppress(Empty):
                self._futures.discard(future := ended.get(timeout=_TICK_SECONDS))
                found.merge(*future.result())
            on_bytes(found.read)

    @contextmanager
    def _dask_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise JuryroomError(f"The cluster at {self._address} did not finish the scan. {cause}") from error


def _batches(pieces: Sequence[Piece]) -> Generator[list[tuple[int, Piece]], None, None]:
    """Small files travel together."""
    batch, size = [], 0
    for number, piece in enumerate(pieces):
        batch.append((number, piece))
        size += max(piece.size, 2**16)
        if size >= corpus.PIECE_BYTES // 4 or number == len(pieces) - 1:
            yield batch
            batch, size = [], 0


def _scan_batch(index: Index, batch: Sequence[tuple[int, Piece]]) -> tuple[Places, Found]:
    """The n-grams travel back as their numbers, which is far less than a flag for each."""
    with closing(_Scan(index, batch)) as scan:
        scan.work()
    return np.flatnonzero(scan.found.grams), replace(scan.found, grams=np.zeros(0, bool))
