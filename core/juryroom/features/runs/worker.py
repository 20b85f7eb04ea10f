"""The process behind a background run."""

import sys
from pathlib import Path

from juryroom.features.runs import control
from juryroom.store.database import Database

if __name__ == "__main__":
    control.finish(Database(Path(sys.argv[1])), int(sys.argv[2]), started=True)
