from .subset import SHOWN as SHOWN
from .table import FEW_RATERS as FEW_RATERS
