from .comparison import BETTER as BETTER
from .comparison import NO_BETTER as NO_BETTER
from .comparison import UNTESTED as UNTESTED
from .comparison import WORSE as WORSE
from .control import Improvement as Improvement
from .forecast import LEAST_BUDGET as LEAST_BUDGET
from .forecast import MOST_BUDGET as MOST_BUDGET
from .forecast import ImprovementForecast as ImprovementForecast
