from .options import JudgeArguments as JudgeArguments
from .rates import Rate as Rate
