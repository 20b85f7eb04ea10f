"""The `juryroom` command."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from juryroom.cli import serving
from juryroom.cli.parser import parse
from juryroom.errors import JuryroomError


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse(argv)
    # Loading the libraries makes many objects and no garbage. Searching them for it takes a tenth of a short command.
    gc.set_threshold(50_000, 20)
    try:
        if arguments.command == "studio":
            serving.studio(arguments)
        from juryroom.cli import commands, output

        with output.results_only(whole_process=argv is None) if arguments.json else nullcontext():
            commands.carry_out(arguments)
    except JuryroomError as refusal:
        from juryroom.cli import output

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
