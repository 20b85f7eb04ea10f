"""`Workspace`: everything that the studio and the command line can do, as methods."""

from juryroom.features.removal.api import Removals
from juryroom.features.scores.api import Scores
from juryroom.store.location import VARIABLE, locate
from juryroom.workspace.biases import Biases
from juryroom.workspace.calibrating import Calibrating
from juryroom.workspace.guarding import Guarding
from juryroom.workspace.improving import Improving
from juryroom.workspace.keeping import Keeping
from juryroom.workspace.labelling import Labelling
from juryroom.workspace.people import People
from juryroom.workspace.planning import Planning
from juryroom.workspace.preparing import Preparing
from juryroom.workspace.presenting import Presenting
from juryroom.workspace.probing import Probing
from juryroom.workspace.raters import RaterFigures
from juryroom.workspace.reporting import Reporting
from juryroom.workspace.reviewing import Reviewing
from juryroom.workspace.running import Running
from juryroom.workspace.scanning import Scanning
from juryroom.workspace.transfer import Transfer
from juryroom.workspace.validating import Validating

__all__ = ["VARIABLE", "Workspace", "locate"]


class Workspace(
    Preparing,
    Transfer,
    Running,
    Reviewing,
    Labelling,
    RaterFigures,
    Scores,
    People,
    Calibrating,
    Biases,
    Improving,
    Planning,
    Validating,
    Scanning,
    Probing,
    Guarding,
    Presenting,
    Keeping,
    Removals,
    Reporting,
):
    """A folder with one DuckDB file, created on first use. Any number of processes may have it open.

    With no path it is the folder in JURYROOM_WORKSPACE, or else ~/.juryroom/workspace.
    Every method raises JuryroomError for input that it refuses, and has then changed nothing.
    """
