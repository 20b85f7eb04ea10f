"""The process behind an improvement in the background."""

import sys
from pathlib import Path

from juryroom.features.improving import control
from juryroom.store.database import Database

if __name__ == "__main__":
    control.carry_out(Database(Path(sys.argv[1])), int(sys.argv[2]))
