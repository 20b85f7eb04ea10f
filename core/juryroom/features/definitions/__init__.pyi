from .saved import IMPORTED as IMPORTED
