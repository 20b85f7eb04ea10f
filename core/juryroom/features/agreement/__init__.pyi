from .agreement import STATISTICS as STATISTICS
from .agreement import Agreement as Agreement
from .confusion import Confusion as Confusion
from .reliability import Alphas as Alphas
