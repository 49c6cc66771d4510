"""Encoding detection and decoding for all text input."""

import codecs
from contextlib import suppress
from typing import NamedTuple

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# Code pages of Windows and SAP GUI. The order breaks ties, which are common for short texts.
_CODE_PAGES = ["cp1252", "cp1250", "cp1254", "gb18030", "cp949", "cp932", "cp950", "cp1251"]
_MAX_SAMPLE_BYTES = 2048


class DecodedText(NamedTuple):
    """Text with its original line endings, and the encoding and BOM of its source."""

    text: str
    encoding: str
    bom: bytes = b""

    def encode(self, text: str) -> bytes:
        """Encode `text` with the same encoding and BOM, so that unchanged text round-trips."""
        return self.bom + text.encode(self.encoding)


def decode_bytes(data: bytes) -> DecodedText:
    """Detect the encoding of `data` and decode it. Fall back to Latin-1, which is lossless."""
    bom, encoding = next(
        (entry for entry in _BYTE_ORDER_MARKS if data.startswith(entry[0])), (b"", "utf-8")
    )
    body = data[len(bom) :]
    if not bom and (prefix := body[:200]).count(0) > len(prefix) / 3:
        encoding = "utf-16-le" if prefix[1::2].count(0) > prefix[::2].count(0) else "utf-16-be"
    with suppress(UnicodeError):
        return DecodedText(body.decode(encoding), encoding, bom)
    for encoding in _rank_code_pages(body):
        with suppress(UnicodeError):
            if (text := body.decode(encoding)).encode(encoding) == body:
                return DecodedText(text, encoding, bom)
    return DecodedText(body.decode("latin-1"), "latin-1", bom)


def _rank_code_pages(data: bytes) -> list[str]:
    from charset_normalizer import from_bytes

    sample = bytearray()
    for line in data.splitlines():
        if not line.isascii():
            sample += b" ".join(line.split()) + b"\n"
            if len(sample) > _MAX_SAMPLE_BYTES:
                break
    matches = from_bytes(
        sample, threshold=0.5, cp_isolation=_CODE_PAGES, preemptive_behaviour=False
    )
    sort_keys = {
        code_page: (match.chaos, -match.coherence)
        for match in matches
        for code_page in match.could_be_from_charset
    }
    return sorted(
        (code_page for code_page in _CODE_PAGES if code_page in sort_keys),
        key=sort_keys.__getitem__,
    )
