from .slots import OWN_LEVEL as OWN_LEVEL
from .slots import UNCHECKED as UNCHECKED
