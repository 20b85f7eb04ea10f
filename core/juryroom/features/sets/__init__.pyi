from .summary import Imported as Imported
from .template_formulas import MOST_DECIMALS as MOST_DECIMALS
from .template_instances import MOST_INSTANCES as MOST_INSTANCES
