"""Inspect AI's .eval archive, read a member at a time."""

import io
import sys
import zlib
from collections.abc import Iterator

from juryroom.errors import JuryroomError
from juryroom.files import limits
from juryroom.files.logs.samples import parse
from juryroom.files.tables import Record

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

# The log of an unfinished run has only the second of these.
_HEADERS = ("header.json", "_journal/start.json")


def members(name: str, data: bytes) -> Iterator[tuple[str, Record]]:
    """The header, then each sample."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        # A sample that was run again is written again under its name, and the last one counts.
        parts = {part.filename: part for part in archive.infolist()}
        header = [parts[path] for path in _HEADERS if path in parts][:1]
        if not header:
            raise zipfile.BadZipFile("it has no header")
        wanted = header + [p for path, p in parts.items() if path.startswith("samples/") and path.endswith(".json")]
        limits.check_size(name, sum(part.file_size for part in wanted))
        for part in wanted:
            with archive.open(part) as member:
                # Asking for a size bounds the unpacking. A member that understates its own fails its checksum.
                content = member.read(part.file_size + 1)
            (value,) = parse(f"{name}, {part.filename}", content.decode())
            yield part.filename, value
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, OSError, ValueError, RuntimeError) as error:
        raise JuryroomError(f"{name} is damaged or cut short ({error}). Copy the log again.") from error
