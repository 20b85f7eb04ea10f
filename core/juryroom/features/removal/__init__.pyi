from .result import Removal as Removal
