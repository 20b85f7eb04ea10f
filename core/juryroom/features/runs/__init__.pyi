from .control import Run as Run
from .options import MOST_JUDGE_REPEATS as MOST_JUDGE_REPEATS
from .options import RunArguments as RunArguments
from .plan import usual_judges as usual_judges
