"""A job's progress, as one line of a notebook's cell that is drawn again as it changes."""

import math
import sys
import time

from juryroom.display.blocks import Drawn
from juryroom.domain.elements import tag, text
from juryroom.domain.progress import Progress
from juryroom.errors import counted, dollars, time_left

_SECONDS_BETWEEN = 0.25


def progress_block(progress: Progress) -> Drawn:
    parts = [
        f"{progress.done:,} of {counted(progress.total, 'call')}" if progress.total else "",
        f"{progress.failed:,} failed" if progress.failed else "",
        f"{progress.no_verdict:,} with no readable verdict" if progress.no_verdict else "",
        dollars(progress.cost) if progress.cost and progress.active else "",
        time_left(progress.seconds_left),
    ]
    state, counts = progress.state.capitalize(), ", ".join(filter(None, parts))
    message = progress.message.removeprefix(f"{state}. ")
    words = f"{state}{f': {counts}' if counts else ''}. {message}".strip()
    share = progress.done / progress.total if progress.total else float(progress.state == "done")
    value = f"{share if progress.download is None else progress.download:.3f}"
    bar = tag("progress", "", value=value, max="1", style="margin-right: 0.6em; vertical-align: middle")
    return Drawn(tag("div", "tex2jax_ignore mathjax_ignore", bar, text(words, "", "span")), words)


def in_notebook() -> bool:
    """Whether this is a Jupyter kernel. It imports nothing."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


class ProgressLine:
    """It appears with the first report, and goes once the job is done: the result then says the rest."""

    def __init__(self) -> None:
        self._id, self._last = f"juryroom-{time.time_ns()}", -math.inf

    def __call__(self, progress: Progress) -> None:
        if progress.active and time.monotonic() - self._last < _SECONDS_BETWEEN:
            return
        line = Drawn("", "") if progress.state == "done" else progress_block(progress)
        bundle, shown = {"text/html": line.html, "text/plain": line.text}, self._last > -math.inf
        sys.modules["IPython"].display.display(bundle, raw=True, display_id=self._id, update=shown)
        self._last = time.monotonic()
