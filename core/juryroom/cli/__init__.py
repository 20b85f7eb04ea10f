"""The `juryroom` command."""

import gc
import os
import sys
from collections.abc import Sequence

from juryroom.cli import index
from juryroom.errors import JuryroomError


def main(argv: Sequence[str] | None = None) -> int:
    tokens = list(sys.argv[1:] if argv is None else argv)
    if tokens in (["--help"], ["-h"]):
        print(index.help_text())
        return 0
    # Loading the libraries makes many objects and no garbage. Searching them for it takes a tenth of a short command.
    gc.set_threshold(50_000, 20)
    from juryroom.cli import app, output

    try:
        app.parse(tokens).carry_out(whole_process=argv is None)
    except app.UsageError as mistake:
        output.note(str(mistake))
        return 2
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
    finally:
        if argv is None:
            # On its way out Python would search all the libraries' objects for garbage, for up to half a second.
            gc.freeze()
    return 0
