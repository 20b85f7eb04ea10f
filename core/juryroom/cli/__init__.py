"""The `juryroom` command."""

import gc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from juryroom.cli.parser import parse
from juryroom.errors import JuryroomError


@contextmanager
def _loading() -> Iterator[None]:
    """Imports make many objects and no garbage. Searching them, now and at every later collection, is wasted time."""
    first = "juryroom.cli.commands" not in sys.modules
    gc.disable()
    try:
        yield
    finally:
        if first:
            gc.freeze()
        gc.enable()


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse(argv)
    try:
        with _loading():
            from juryroom.cli import commands, output

        try:
            commands.carry_out(arguments)
        except JuryroomError as refusal:
            output.note(str(refusal))
            return 1
    except KeyboardInterrupt:
        print("\nInterrupted. All that was finished is stored.", file=sys.stderr, flush=True)
        # An ordinary exit would wait for the threads of calls under way, which can take minutes.
        os._exit(130)
    except BrokenPipeError:
        # The reader, such as `head`, has left; Python would complain again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
