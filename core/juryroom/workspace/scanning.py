"""Corpus scans, and what all checks for contamination share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from juryroom import lazy
from juryroom.defaults import NGRAM_WORDS
from juryroom.features.base import Base
from juryroom.jobs import OnProgress
from juryroom.store.runs import Progress

if TYPE_CHECKING:
    from juryroom.contamination import background, overlap
    from juryroom.contamination.overlap import Scan
else:
    background, overlap = lazy.modules("juryroom.contamination", "background, overlap")


class Scanning(Base):
    def scan_corpus(
        self,
        corpus: str | Path,
        set_name: str,
        *,
        words: int = NGRAM_WORDS,
        scheduler: str | None = None,
        encoding: str | None = None,
        wait: bool = True,
        on_progress: OnProgress | None = None,
    ) -> Scan | None:
        """Look for each question's n-grams of this many `words` in a file or a folder, and store the result.

        Without `wait`, it goes on in a process of its own and gives None: see `check_progress` and `corpus_scans`.
        """
        options = overlap.options(corpus, words, scheduler, encoding)
        if not wait:
            background.start(self._database, set_name, overlap.KIND, options)
            return None
        found: Scan = background.carry_out(self._database, set_name, overlap.KIND, options, on_progress)
        return found

    def corpus_scans(self, set_name: str) -> list[Scan]:
        """The latest scan of each corpus, oldest first."""
        return overlap.scans(self._database, set_name)

    def check_progress(self, kind: str, set_name: str) -> Progress | None:
        """How far the set's latest check of this kind is, or how it ended: `overlap`, `likelihood` or `order`."""
        return background.progress(self._database, set_name, kind)

    def stop_check(self, kind: str, set_name: str) -> None:
        """Ask the check under way to stop. Earlier results stay."""
        background.stop(self._database, set_name, kind)

    def forget_check(self, kind: str, subject: str, set_name: str) -> None:
        """Withdraw the result for one corpus or model, and with it its flags."""
        background.forget(self._database, set_name, kind, subject)
