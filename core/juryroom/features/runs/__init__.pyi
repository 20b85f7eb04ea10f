from .control import Run as Run
from .plan import MOST_JUDGE_REPEATS as MOST_JUDGE_REPEATS
from .plan import usual_judges as usual_judges
