from .guest import OUT_OF_ORDER as OUT_OF_ORDER
from .guest import PERSONAL as PERSONAL
from .guest import Guest as Guest
from .live import MOST_ITEMS as MOST_ITEMS
from .live import LiveRound as LiveRound
from .live import Vote as Vote
from .live_agreement import LiveAgreement as LiveAgreement
