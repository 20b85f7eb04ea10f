from .draws import BATCH as BATCH
from .draws import SPOT_CHECK_SIZE as SPOT_CHECK_SIZE
from .labels import clean_name as clean_name
from .labels import shown_order as shown_order
from .sample import SPOT_CHECK as SPOT_CHECK
