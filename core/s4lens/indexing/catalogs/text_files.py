"""Detection of `.txt` files that consist of a table."""

import io
import re

from s4lens.files.encoding import decode_bytes
from s4lens.text.abap_names import find_names

_DELIMITER_PATTERN = re.compile(r"[\t|]|[;,]\S")
_MIN_SENTENCE_WORDS = 3
_MAX_DISTINCT_CAPTIONS = 15


def is_tabular_text(data: bytes) -> bool:
    """Return whether the text file `data` has delimited rows and few other distinct lines.

    Return False if an undelimited sentence contains an ABAP name, because extraction does not run
    on catalogs.
    """
    captions, has_rows = set(), False
    for line in io.StringIO(decode_bytes(data).text, newline=None):
        if _DELIMITER_PATTERN.search(line[:300]):
            has_rows = True
            continue
        is_sentence = (
            line.rstrip().endswith((".", "!", "?")) and len(line.split()) >= _MIN_SENTENCE_WORDS
        )
        captions.add(" ".join(re.findall(r"[^\W\d]+", line)))
        if len(captions) > _MAX_DISTINCT_CAPTIONS or (is_sentence and find_names(line)):
            return False
    return has_rows
