from .forms import CriterionEntry as CriterionEntry
from .forms import join_list as join_list
from .forms import variant_column as variant_column
from .privacy import HOW_TO_SEND as HOW_TO_SEND
from .questions import Imported as Imported
from .template_formulas import MOST_DECIMALS as MOST_DECIMALS
from .template_instances import MOST_INSTANCES as MOST_INSTANCES
