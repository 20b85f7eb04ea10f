"""What a form needs to show a question or a rubric. The studio cannot import `juryroom.files` itself."""

from juryroom.files.cells import join_list
from juryroom.files.questions import variant_column
from juryroom.files.rubrics import CriterionEntry

__all__ = ["CriterionEntry", "join_list", "variant_column"]
