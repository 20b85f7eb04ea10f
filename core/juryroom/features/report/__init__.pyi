from .checklist import Line as Line
from .checklist import headline as headline
