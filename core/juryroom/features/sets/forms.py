"""What a form needs to show a question in cells. The studio cannot import `juryroom.files` itself."""

from juryroom.files.cells import join_list
from juryroom.files.questions import variant_column

__all__ = ["join_list", "variant_column"]
