from .planning import GOALS as GOALS
from .planning import USUAL_POWER as USUAL_POWER
from .planning import Study as Study
