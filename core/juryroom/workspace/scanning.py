"""Corpus scans, and what all checks for contamination share."""

from juryroom.contamination import background
from juryroom.store.runs import Progress
from juryroom.workspace.base import Base


class Scanning(Base):
    def check_progress(self, kind: str, set_name: str) -> Progress | None:
        """How far the set's latest check of this kind is, or how it ended: `overlap`, `likelihood` or `order`."""
        return background.progress(self._database, set_name, kind)

    def stop_check(self, kind: str, set_name: str) -> None:
        """Ask the check under way to stop. Earlier results stay."""
        background.stop(self._database, set_name, kind)

    def forget_check(self, kind: str, subject: str, set_name: str) -> None:
        """Withdraw the result for one corpus or model, and with it its flags."""
        background.forget(self._database, set_name, kind, subject)
