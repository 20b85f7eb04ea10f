from .agreement import STATISTICS as STATISTICS
from .agreement import Agreement as Agreement
from .confusion import Confusion as Confusion
from .measures import LEVELS as LEVELS
from .measures import WEIGHTS as WEIGHTS
from .measures import describe_weights as describe_weights
from .reliability import Alphas as Alphas
