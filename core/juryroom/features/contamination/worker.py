"""The process behind a check in the background."""

import sys
from pathlib import Path

from juryroom.errors import JuryroomError
from juryroom.features.contamination import background
from juryroom.store.database import Database

if __name__ == "__main__":
    try:
        background.take_over(Database(Path(sys.argv[1])), sys.argv[2])
    except JuryroomError as refusal:
        sys.exit(str(refusal))
