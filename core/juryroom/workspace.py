"""`Workspace`: everything that the studio and the command line can do, as methods."""

from juryroom.features.agreement.api import AgreementApi
from juryroom.features.backups.api import BackupsApi
from juryroom.features.biases.api import BiasesApi
from juryroom.features.calibration.api import CalibrationApi
from juryroom.features.contamination.api import ContaminationApi
from juryroom.features.definitions.api import DefinitionsApi
from juryroom.features.demo.api import DemoApi
from juryroom.features.failures.api import FailuresApi
from juryroom.features.imports.api import ImportsApi
from juryroom.features.improving.api import ImprovingApi
from juryroom.features.labels.api import LabelsApi
from juryroom.features.people.api import PeopleApi
from juryroom.features.planning.api import PlanningApi
from juryroom.features.ratings.api import RatingsApi
from juryroom.features.removal.api import RemovalApi
from juryroom.features.report.api import ReportApi
from juryroom.features.review.api import ReviewApi
from juryroom.features.runs.api import RunsApi
from juryroom.features.scores.api import ScoresApi
from juryroom.features.sets.api import SetsApi
from juryroom.features.team.api import TeamApi
from juryroom.features.validity.api import ValidityApi
from juryroom.features.variants.api import VariantsApi
from juryroom.public import public_methods


@public_methods
class Workspace(
    SetsApi,
    ImportsApi,
    DefinitionsApi,
    BackupsApi,
    RatingsApi,
    AgreementApi,
    LabelsApi,
    PeopleApi,
    CalibrationApi,
    ScoresApi,
    PlanningApi,
    ReviewApi,
    VariantsApi,
    RunsApi,
    FailuresApi,
    BiasesApi,
    ImprovingApi,
    ValidityApi,
    ContaminationApi,
    ReportApi,
    TeamApi,
    DemoApi,
    RemovalApi,
):
    """A folder with one DuckDB file, created on first use. Any number of processes may have it open.

    With no path it is the folder in JURYROOM_WORKSPACE, or else ~/.juryroom/workspace.
    Every method raises JuryroomError for input that it refuses, and has then changed nothing.
    """
