"""What a form needs to offer an import or an export. The studio cannot import `juryroom.files` itself."""

from juryroom.files.dates import ORDERS as DATE_ORDERS
from juryroom.files.doubts import Unsettled
from juryroom.files.formats import Source, excerpt
from juryroom.files.tables import IGNORED, UNCLEAR
from juryroom.files.writers import EXTENSIONS
from juryroom.files.writers import write as write_table

__all__ = ["DATE_ORDERS", "EXTENSIONS", "IGNORED", "UNCLEAR", "Source", "Unsettled", "excerpt", "write_table"]
