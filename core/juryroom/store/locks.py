"""Take turns at a workspace's file, and say whom a wait is for."""

import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from juryroom.errors import JuryroomError

LOCK_SECONDS = 120

# Most turns are over in milliseconds, and need no word.
_QUIET_SECONDS = 1.0
_LOCKS = ("queue", "owner")
# A line for each lock, naming the process that took it last. It lies outside the folder of locks, whose time of change
# tells features/definitions/permissions.py where a workspace was created.
_HOLDERS = "lock-holders"
_LINE = 80

_log = logging.getLogger("juryroom")


@contextmanager
def turn(folder: Path) -> Iterator[None]:
    """Meanwhile no one else, in this process or another, has the folder's file attached."""
    try:
        (folder / "locks").mkdir(parents=True, exist_ok=True)
        # Whoever waits for "owner" holds "queue", so a busy process cannot take "owner" twice in a row.
        queue = _take(folder, "queue")
        try:
            owner = _take(folder, "owner")
        finally:
            queue.release()
    except OSError as error:
        raise JuryroomError(
            f"{folder} cannot be a workspace: {error.strerror}. "
            "Choose a folder that you can write to, with --workspace."
        ) from error
    try:
        yield
    finally:
        owner.release()


def _take(folder: Path, name: str) -> FileLock:
    lock = FileLock(folder / "locks" / name, poll_interval=0.002)
    try:
        lock.acquire(timeout=_QUIET_SECONDS)
    except Timeout:
        holder = _holder(folder, name)
        if holder != _this_process():
            _log.warning(f"Waiting for {holder}, which is using {folder}. If it is suspended, resume it or end it.")
        try:
            lock.acquire(timeout=LOCK_SECONDS)
        except Timeout:
            raise JuryroomError(
                f"{folder} has been held for {LOCK_SECONDS} seconds by {_holder(folder, name)}. "
                "Let it finish, or end it, and try again."
            ) from None
    with suppress(OSError):
        flags = os.O_WRONLY | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0)
        with os.fdopen(os.open(folder / _HOLDERS, flags, 0o644), "wb") as file:
            file.seek(_LINE * _LOCKS.index(name))
            file.write(_this_process().ljust(_LINE - 1).encode() + b"\n")
    return lock


def _holder(folder: Path, name: str) -> str:
    """Whoever holds the queue is itself waiting for the owner, unless the owner's lock is free."""
    if name == "queue":
        try:
            with FileLock(folder / "locks" / "owner", timeout=0):
                pass
        except Timeout:
            name = "owner"
    with suppress(OSError), (folder / _HOLDERS).open("rb") as file:
        file.seek(_LINE * _LOCKS.index(name))
        if found := re.match(rb"process \d+ \([\w .-]*\)", file.read(_LINE)):
            return found[0].decode()
    return "another Juryroom process"


def _this_process() -> str:
    """With the program and its command, but no other argument, since those may be private."""
    program, *arguments = sys.argv or [""]
    words = [Path(program).name, *(word for word in arguments[:1] if word.isalpha())]
    name = re.sub(r"[^\w .-]", "", " ".join(words), flags=re.ASCII)
    return f"process {os.getpid()} ({name[:50]})"
