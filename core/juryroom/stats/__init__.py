"""Statistics on plain arrays. docs/methods.md has the definitions."""

from juryroom.domain.estimate import Estimate
from juryroom.stats.alpha import krippendorff_alpha
from juryroom.stats.alternative import AlternativeTest, alternative_annotator_test, benjamini_yekutieli
from juryroom.stats.bootstrap import bootstrap_ci
from juryroom.stats.comparison import Comparison, compare, holm
from juryroom.stats.consensus import dawid_skene
from juryroom.stats.correction import ppi_mean
from juryroom.stats.correlation import rank_correlation
from juryroom.stats.intraclass import intraclass_correlation
from juryroom.stats.kappa import cohen_kappa
from juryroom.stats.labels import labels_for_kappa
from juryroom.stats.means import mean_score
from juryroom.stats.panels import fleiss_kappa, gwet_ac1, raw_agreement
from juryroom.stats.planning import Plan, detectable_effect, power, sample_size
from juryroom.stats.ranking import Ranking, bradley_terry
from juryroom.stats.stratified import stratified_kappa

__all__ = [
    "AlternativeTest",
    "Comparison",
    "Estimate",
    "Plan",
    "Ranking",
    "alternative_annotator_test",
    "benjamini_yekutieli",
    "bootstrap_ci",
    "bradley_terry",
    "cohen_kappa",
    "compare",
    "dawid_skene",
    "detectable_effect",
    "fleiss_kappa",
    "gwet_ac1",
    "holm",
    "intraclass_correlation",
    "krippendorff_alpha",
    "labels_for_kappa",
    "mean_score",
    "power",
    "ppi_mean",
    "rank_correlation",
    "raw_agreement",
    "sample_size",
    "stratified_kappa",
]
