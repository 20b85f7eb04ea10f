from .alternative import NOT_ENOUGH as NOT_ENOUGH
from .alternative import PASSED as PASSED
from .alternative import Alternatives as Alternatives
from .gate import remarks as remarks
