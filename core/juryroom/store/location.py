"""Where a workspace lies. It loads no library, because the studio's start waits for it."""

import os
from pathlib import Path

VARIABLE = "JURYROOM_WORKSPACE"
DEFAULT_FOLDER = "~/.juryroom/workspace"


def locate(path: str | Path | None = None) -> Path:
    return Path(path or os.environ.get(VARIABLE) or DEFAULT_FOLDER).expanduser().resolve()
