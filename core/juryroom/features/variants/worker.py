"""The process behind variants drafted in the background."""

import sys
from pathlib import Path

from juryroom.features.variants import control
from juryroom.store.database import Database

if __name__ == "__main__":
    control.carry_out(Database(Path(sys.argv[1])), sys.argv[2])
