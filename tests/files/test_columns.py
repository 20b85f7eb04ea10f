import sys

import pyarrow as pa

from juryroom.files.cells import unguard
from juryroom.files.columns import from_arrow


def test_no_text_that_needs_tidying_is_passed_over():
    spaces = [one for one in map(chr, range(sys.maxunicode + 1)) if one.isspace()]
    texts = ["", "é", "'=1", "'", "a\r\nb", *(f"{one}é" for one in spaces), *(f"é{one}" for one in spaces)]
    column = from_arrow(pa.chunked_array([texts]), unguard)
    assert column.at(slice(None)) == list(map(unguard, texts))
    assert column.values == ["", "é", "=1", "'", "a\nb"]
