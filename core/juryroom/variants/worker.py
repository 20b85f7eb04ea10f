"""The process behind variants drafted in the background: `python -m juryroom.variants.worker WORKSPACE SET_ID`."""

import sys
from pathlib import Path

from juryroom.store.database import Database
from juryroom.variants import control

if __name__ == "__main__":
    control.carry_out(Database(Path(sys.argv[1])), sys.argv[2])
