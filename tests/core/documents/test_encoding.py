import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from s4lens.files.encoding import decode_bytes

GERMAN_TEXT = "* Die Tabelle für Preise entfällt.\r\nWRITE 'Größe'.\n"


@pytest.mark.parametrize(
    ("text", "encoding", "bom"),
    [
        (GERMAN_TEXT, "utf-8", b""),
        (GERMAN_TEXT, "utf-8", codecs.BOM_UTF8),
        (GERMAN_TEXT, "utf-16-le", codecs.BOM_UTF16_LE),
        (GERMAN_TEXT, "utf-16-be", codecs.BOM_UTF16_BE),
        (GERMAN_TEXT, "utf-16-le", b""),
        (GERMAN_TEXT, "utf-16-be", b""),
        (GERMAN_TEXT, "cp1252", b""),
        ("A função não é válida na configuração", "cp1252", b""),
        ("Z_OLD – don’t use “this”", "cp1252", b""),
        ("Tabela została usunięta, proszę użyć nowej", "cp1250", b""),
        ("Таблица удалена, используйте новую", "cp1251", b""),
        ("* 이 테이블은 삭제되었습니다", "cp949", b""),
        ("* 该表已被删除,请使用新的表", "gbk", b""),
        ("* テーブルは廃止されました", "cp932", b""),
    ],
)
def test_common_encodings_round_trip(text, encoding, bom):
    decoded_text = decode_bytes(bom + text.encode(encoding))

    assert decoded_text.text == text
    assert decoded_text.encode(text + "END") == bom + (text + "END").encode(encoding)


@given(st.sampled_from([b"", codecs.BOM_UTF8, codecs.BOM_UTF16_BE]), st.binary(max_size=80))
def test_arbitrary_bytes_round_trip(bom, data):
    decoded_text = decode_bytes(bom + data)

    assert decoded_text.encode(decoded_text.text) == bom + data
