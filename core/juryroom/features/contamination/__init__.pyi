from .likelihood_figures import LikelihoodCheck as LikelihoodCheck
from .order_figures import OrderCheck as OrderCheck
from .overlap import FEWEST_WORDS as FEWEST_WORDS
from .overlap import MOST_WORDS as MOST_WORDS
from .overlap import Scan as Scan
from .prompts import Asked as Asked
from .safer_scores import SaferScores as SaferScores
from .wording_gap import MIMICS as MIMICS
