"""What has been typed and not yet saved. A reload starts a new session, so it is kept by browser.

It stays in memory until the studio closes: text that nobody chose to save has no place in the workspace or its backups.
"""

from typing import Any

from juryroom_studio.server import browsers
from juryroom_studio.state import switching

_KEPT: dict[tuple[object, str], dict[tuple[str, ...], dict[str, Any]]] = {}


def of(set_name: str, *what: str) -> dict[str, Any]:
    """This browser's drafts of one kind. Changing the result keeps them."""
    return _KEPT.setdefault((switching.identity(), set_name), {}).setdefault((browsers.current(), *what), {})


def forget(set_name: str) -> None:
    """For every browser, when the set itself goes."""
    _KEPT.pop((switching.identity(), set_name), None)
