"""From bytes to text: by the byte-order mark, else in the encoding given, else as UTF-8. Nothing is guessed."""

import codecs

import webencodings

from juryroom.errors import Ambiguous, quoted

EXAMPLES = "windows-1252, windows-1251, gbk or shift_jis"


def lookup(encoding: str | None) -> webencodings.Encoding:
    """The encoding of this name, as browsers know them."""
    if found := webencodings.lookup(encoding or "utf-8"):
        return found
    doubt = f"There is no encoding {quoted(encoding or '')}."
    raise Ambiguous(doubt, "encoding", f"Give a name such as {EXAMPLES}.")


def decode(name: str, data: bytes, encoding: str | None = None) -> str:
    return _decoded(name, data, encoding)[0]


def as_utf8(name: str, data: bytes, encoding: str | None = None) -> bytes:
    """For readers that take bytes. A large file in UTF-8 is checked, and not written again."""
    text, used = _decoded(name, data, encoding)
    return data.removeprefix(codecs.BOM_UTF8) if used is webencodings.UTF8 else text.encode()


def in_use(opening: bytes, encoding: str | None) -> str:
    """The name of the encoding in which a file that opens so is read."""
    return str(webencodings.decode(opening[:3], lookup(encoding), errors="ignore")[1].name)


def _decoded(name: str, data: bytes, encoding: str | None) -> tuple[str, webencodings.Encoding]:
    try:
        text, used = webencodings.decode(data, lookup(encoding), errors="strict")
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        raise _not_text(name, data, encoding, before.count(b"\n") + 1) from error
    # UTF-16 with no mark passes for UTF-8, with a zero beside each letter.
    if "\0" in text[:4]:
        raise _not_text(name, data, encoding, 1)
    return text, used


def _not_text(name: str, data: bytes, encoding: str | None, line: int) -> Ambiguous:
    return Ambiguous(
        f"{name} is not {in_use(data, encoding).replace('utf', 'UTF')} text (see line {line:,}).",
        "encoding",
        f"Name its encoding with --encoding (in Python, encoding=), such as {EXAMPLES}; or save it as UTF-8.",
    )
