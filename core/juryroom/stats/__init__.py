"""Statistics on plain arrays. Each function returns an `Estimate`; docs/methods.md has the definitions."""

from juryroom.stats.alpha import krippendorff_alpha
from juryroom.stats.estimate import Estimate
from juryroom.stats.kappa import cohen_kappa
from juryroom.stats.means import mean_score

__all__ = ["Estimate", "cohen_kappa", "krippendorff_alpha", "mean_score"]
