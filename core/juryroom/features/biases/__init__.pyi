from .checks import BIASED as BIASED
from .checks import CHANGE as CHANGE
from .checks import FLIPS as FLIPS
from .checks import INCONCLUSIVE as INCONCLUSIVE
from .checks import NOT_CHECKED as NOT_CHECKED
from .checks import BiasChecks as BiasChecks
from .favour import PEOPLE as PEOPLE
from .position import ONLY_PAIRS as ONLY_PAIRS
