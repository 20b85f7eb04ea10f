from .assignments import Coverage as Coverage
from .rounds import Discussion as Discussion
from .rounds import Round as Round
