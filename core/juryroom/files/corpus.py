"""A corpus as blocks of UTF-8 bytes. No file, line or row group is ever held whole, and JSON is never parsed."""

import bz2
import gzip
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from io import BufferedIOBase, BufferedReader
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import webencodings
from pyarrow.parquet import ParquetFile

from juryroom.errors import JuryroomError
from juryroom.files.text import in_use, lookup

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK_BYTES = 2**21
PIECE_BYTES = 64 * 2**20

_HEAD_BYTES = 8192
_PARQUET, _ROW_END = b"PAR1", b"\x1e"
_Unpacker = Callable[[IO[bytes]], BufferedIOBase]
# Not xopen: its readers lose the last block before the cut in a file that is cut short.
_PACKED: dict[bytes, _Unpacker] = {
    b"\x1f\x8b": gzip.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
    b"\x50\x2a\x4d\x18": zstd.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_BY_NAME: dict[str, _Unpacker] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BY_NAME |= {".zst": zstd.open, ".zstd": zstd.open}
_NOT_TEXT = {
    re.compile(rb"%PDF-"): "It is a PDF. Extract its text.",
    re.compile(rb"PK\x03\x04|.{257}ustar[\x00 ]", re.DOTALL): "It is an archive. Unpack it.",
    re.compile(rb"version https://git-lfs"): "It is a Git LFS pointer. Fetch the file itself.",
    re.compile(rb"ARROW1|\xff\xff\xff\xff"): "It is an Arrow file. Save it as Parquet.",
}
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_CONTINUATIONS = bytes(range(0x80, 0xC0))
_ENCODING_ADVICE = "Name its encoding with --encoding (in Python, encoding=), or save it as UTF-8."
_FAILURES = (OSError, EOFError, zlib.error, zstd.ZstdError, lzma.LZMAError, pa.ArrowException)


class Unreadable(Exception):
    """Why a file, or the rest of it, cannot be read."""


@dataclass(frozen=True)
class Piece:
    """What one worker reads: a file, or from `start` to `stop` of its bytes or its Parquet row groups."""

    path: str
    name: str
    size: int
    start: int = 0
    stop: int | None = None
    encoding: str | None = None


class Block(NamedTuple):
    """`offset` bytes and `records` of the piece come before it. The next block begins after `own` more bytes.

    A record is a line or a row, and ends at the byte `separator`. A passage may run on over it only if it `flows`.
    `cut` says for either end whether it may lie inside a word. `read` is how much of the file has been read.
    """

    data: bytes
    offset: int
    own: int
    records: int
    records_after: int
    separator: int
    flows: bool
    escaped: bool
    cut: tuple[bool, bool]
    read: int

    @property
    def unit(self) -> str:
        return "row" if self.separator == ord(_ROW_END) else "line"


class _Text(NamedTuple):
    parts: Iterator[bytes]
    separator: bytes = b"\n"
    flows: bool = False
    escaped: bool = False
    own_bytes: int | None = None


def locate(corpus: str | Path) -> Path:
    path = Path(os.path.abspath(Path(corpus).expanduser()))  # noqa: PTH100 (a link keeps its own name)
    if not str(corpus).strip() or not os.path.exists(path):  # noqa: PTH110 (no error for a name that is too long)
        raise JuryroomError(f"There is no file or folder at {corpus}. Check the path.")
    return path


def pieces(root: Path, encoding: str | None = None) -> Iterator[Piece]:
    """In the order of the files' names. Hidden files are left out, and a file with two names is read once."""
    for path in _files(root, set()):
        name = os.fsencode(path.relative_to(root).as_posix() if path != root else root.name).decode(errors="replace")
        size = 0
        parts: list[tuple[int, int, int | None]] = []
        # Whatever goes wrong here does so again when the piece is read, and is reported then.
        with suppress(*_FAILURES):
            size = path.stat().st_size
            parts = list(_parts(path, size, encoding)) if size > PIECE_BYTES else []
        yield from (Piece(str(path), name, *part, encoding) for part in parts or [(size, 0, None)])


def blocks(piece: Piece, reach: int) -> Generator[Block, None, None]:
    """Each block repeats `reach` bytes of the next. Raises `Unreadable` after all that could be read."""
    path = Path(piece.path)
    try:
        if path.is_dir():
            next(path.iterdir(), None)
        if path.stat() and not path.is_file():
            raise Unreadable("It is not an ordinary file.")
        with path.open("rb") as file:
            yield from _cut_into_blocks(piece, file, _open(piece, file), reach)
    except EOFError as error:
        raise Unreadable("It is cut short. Download or pack it again.") from error
    except _FAILURES as error:
        raise Unreadable(f"{getattr(error, 'strerror', None) or f'It is damaged ({error})'}.") from error


def _files(path: Path, seen: set[str]) -> Iterator[Path]:
    if (real := os.path.realpath(path)) in seen:
        return
    seen.add(real)
    try:
        inside = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
    except OSError:
        yield path
        return
    for entry in inside:
        yield from _files(entry, seen)


def _parts(path: Path, size: int, encoding: str | None) -> Iterator[tuple[int, int, int]]:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        if _is_parquet(path, head):
            groups = ParquetFile(file).num_row_groups
            step = max(groups * PIECE_BYTES // size, 1)
            for first in range(0, groups, step):
                yield size * min(step, groups - first) // groups, first, min(first + step, groups)
        elif not _unpacker(path, head) and in_use(head, encoding) == "utf-8":
            for start in range(0, size, PIECE_BYTES):
                yield min(PIECE_BYTES, size - start), start, start + PIECE_BYTES


def _is_parquet(path: Path, head: bytes) -> bool:
    return head.startswith(_PARQUET + b"\x15") or path.suffix.lower() == ".parquet"


def _unpacker(path: Path, head: bytes) -> _Unpacker | None:
    named = _BY_NAME.get(path.suffix.lower())
    return next((unpack for magic, unpack in _PACKED.items() if head.startswith(magic)), named)


def _open(piece: Piece, file: BufferedReader) -> _Text:
    path, head = Path(piece.path), file.read(_HEAD_BYTES)
    file.seek(0)
    if _is_parquet(path, head):
        return _Text(_rows(file, piece), _ROW_END)
    unpack = _unpacker(path, head)
    if unpack and not head:
        raise EOFError
    source = unpack(file) if unpack else file
    # read1 hands over what it has, where read would lose it to an error further on.
    parts: Iterator[bytes] = iter(partial(source.read1, BLOCK_BYTES), b"")
    if unpack:
        head = next(parts, b"")
        parts = chain([head], parts)
    for opening, why in _NOT_TEXT.items():
        if opening.match(head):
            raise Unreadable(why)
    used = in_use(head, piece.encoding)
    parts = _as_utf8(parts, used, midway=bool(piece.start))
    if used != "utf-8":
        head = next(parts, b"")
        parts = chain([head], parts)
    head = head[:_HEAD_BYTES]
    if len(_CONTROL.findall(head)) > 1 + len(head) // 20:
        raise Unreadable(f"It is binary, or not {used.replace('utf', 'UTF')} text. {_ENCODING_ADVICE}")
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    lines = bool(suffixes & {".jsonl", ".ndjson"})
    escaped = lines or ".json" in suffixes or bool(_JSON.match(head))
    if piece.start:
        file.seek(piece.start)
    own = None if piece.stop is None else piece.stop - piece.start
    return _Text(_whole_records(parts) if lines else parts, b"\n", not escaped, escaped, own)


def _as_utf8(parts: Iterator[bytes], encoding: str, *, midway: bool) -> Iterator[bytes]:
    """UTF-8 is checked and passed on as it is, since pieces are counted in its bytes."""
    decoder, plain = webencodings.IncrementalDecoder(lookup(encoding), errors="strict"), encoding == "utf-8"
    part = b""
    try:
        for number, part in enumerate(parts):
            # A piece may start inside a character, which the piece before it checks.
            text = decoder.decode(part.lstrip(_CONTINUATIONS) if midway and not number else part)
            yield part if plain else text.encode()
        part = b""
        if (rest := decoder.decode(part, final=True)) and not plain:
            yield rest.encode()
    except UnicodeError as error:
        if plain and isinstance(error, UnicodeDecodeError):
            sound = max(len(part) - len(error.object) + error.start, 0)
            yield part[: part.rfind(b"\n", 0, sound) + 1]
        raise Unreadable(f"It is not {encoding.replace('utf', 'UTF')} text throughout. {_ENCODING_ADVICE}") from error


def _whole_records(parts: Iterator[bytes]) -> Iterator[bytes]:
    last = b""
    for part in parts:
        last = part[-_HEAD_BYTES:].rstrip()[-1:] or last
        yield part
    if last not in b'}]"':
        raise Unreadable("Its last record is cut short. Download or write it again.")


def _cut_into_blocks(piece: Piece, file: IO[bytes], text: _Text, reach: int) -> Iterator[Block]:
    offset = records = 0
    base = 0 if text.own_bytes is None else piece.start

    def block(data: bytes, own: int, last: bool) -> Block:
        nonlocal offset, records
        count = int(np.count_nonzero(np.frombuffer(data, np.uint8)[:own] == ord(text.separator)))
        place = offset, own, records, records + count, ord(text.separator)
        cut, offset, records = (base + offset > 0, not last), offset + own, records + count
        read = file.tell() - base if text.separator != _ROW_END else offset
        return Block(data, *place, text.flows, text.escaped, cut, min(read, piece.size))

    held = bytearray()
    try:
        for part in text.parts:
            for start in range(0, len(part), BLOCK_BYTES):
                held += memoryview(part)[start : start + BLOCK_BYTES]
                while len(held) >= (own := min(BLOCK_BYTES, (text.own_bytes or sys.maxsize) - offset)) + reach:
                    yield block(bytes(memoryview(held)[: own + reach]), own, last=False)
                    if offset == text.own_bytes:
                        return
                    del held[:own]
    except (Unreadable, *_FAILURES):
        yield block(bytes(held), len(held), last=True)
        raise
    yield block(bytes(held), min(len(held), (text.own_bytes or sys.maxsize) - offset), last=True)


def _rows(file: IO[bytes], piece: Piece) -> Iterator[bytes]:
    table = ParquetFile(file, buffer_size=BLOCK_BYTES, pre_buffer=False)
    columns = [field.name for field in table.schema_arrow if _all_text(pa.nulls(1, field.type)) is not None]
    if not columns:
        raise Unreadable("It has no column of text.")
    groups = range(piece.start, table.num_row_groups if piece.stop is None else piece.stop)
    for batch in table.iter_batches(1, groups, columns, use_threads=False):
        # A file's metadata does not say how large a row is once decoded, so each batch sizes the next.
        table.reader.set_batch_size(max(1, min(2 * len(batch), 1024, len(batch) * BLOCK_BYTES // (batch.nbytes + 1))))
        rows = pc.binary_join_element_wise(_all_text(batch.to_struct_array()), _bytes(b""), _bytes(_ROW_END))
        yield pc.binary_join(pa.LargeListArray.from_arrays([0, len(rows)], rows), _bytes(b""))[0].as_py()


def _bytes(text: bytes) -> pa.Scalar:
    return pa.scalar(text, pa.large_binary())


def _all_text(cells: pa.Array) -> pa.Array | None:
    """All the text in each cell, however nested; None for a type that holds no text."""
    kind = cells.type
    if isinstance(kind, pa.BaseExtensionType):
        return _all_text(cells.storage)
    if pa.types.is_dictionary(kind):
        return _all_text(cells.dictionary_decode())
    if pa.types.is_struct(kind):
        texts = [text for field in cells.flatten() if (text := _all_text(field)) is not None]
        return pc.binary_join_element_wise(*texts, _bytes(b"\n")) if texts else None
    if pa.types.is_map(kind):
        return _all_text(cells.cast(pa.list_(kind.field(0))))
    if pa.types.is_nested(kind):
        if (inner := _all_text(cells.flatten())) is None:
            return None
        ends = np.cumsum(pc.list_value_length(cells).fill_null(0).to_numpy())
        return pc.binary_join(pa.LargeListArray.from_arrays(np.append(0, ends), inner), _bytes(b"\n"))
    textual = re.fullmatch(r"(large_)?(string|binary)(_view)?", str(kind))
    return cells.cast(pa.large_binary()).fill_null(b"") if textual else None
