from .checks import BIASED as BIASED
from .checks import CHANGE as CHANGE
from .checks import FLIPS as FLIPS
from .checks import INCONCLUSIVE as INCONCLUSIVE
from .checks import NOT_CHECKED as NOT_CHECKED
from .favour import ONLY_PAIRS as ONLY_PAIRS
from .favour import PEOPLE as PEOPLE
from .wording import FEWEST_QUESTIONS as FEWEST_QUESTIONS
