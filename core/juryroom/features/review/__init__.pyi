from .queues import DEFAULT as DEFAULT
from .queues import LIKELIEST_WRONG as LIKELIEST_WRONG
from .queues import QUEUES as QUEUES
from .queues import VARIANTS as VARIANTS
from .rulings import CAUSES as CAUSES
from .rulings import NO_CAUSE as NO_CAUSE
from .rulings import Case as Case
