import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from s4lens.text.abap_names import find_names, is_abap_name, normalize_concept_name
from s4lens.text.titles import get_title_variants, parse_item_number


@pytest.mark.parametrize(
    ("text", "expected_names"),
    [
        ("Read VBAK-GBSTK from /SAPAPO/MATKEY.", "VBAK-GBSTK /SAPAPO/MATKEY"),
        ("Run V+01, VC/2, F.35, F-02 or FF$3.", "V+01 VC/2 F.35 F-02 FF$3"),
        ("call z_old_price, zprice or me21n", "Z_OLD_PRICE ZPRICE ME21N"),
        ("View I_SalesOrder and IW37n", "I_SALESORDER IW37N"),
        ("MB01/MB02 and VKM1-3", "MB01 MB02 VKM1 VKM2 VKM3"),
        ("A KONV-based list", "KONV"),
        ("ZCL_TAX=>CALCULATE", "ZCL_TAX"),
        ("Notes 0002220005, 123456 and 73214", "2220005 123456 73214"),
        ("| 2270510 |", "2270510"),
        ("It cost 1200000 or 123456 euros in S/4HANA 2023.", ""),
        ("Component SD-BF-MIG, ticket ABC-1234, tables WX* and Louis XIV", ""),
        ("The zone is zero: https://example.com/Z_PRICE", ""),
    ],
)
def test_find_names_returns_complete_names(text, expected_names):
    assert [mention.entity.name for mention in find_names(text)] == expected_names.split()


@given(st.text("AZB019_/-+.$ ,nz\n*", max_size=40))
def test_mention_span_matches_name(text):
    for mention in find_names(text):
        matched_text = text[mention.start : mention.end].upper()
        assert matched_text.lstrip("0") == mention.entity.name or "-" in matched_text


@pytest.mark.parametrize(
    ("first_variant", "second_variant"),
    [
        ("The Billing Documents", "billing document"),
        ("God's Gift to Women", "god’s gift to women?"),
        ("Ève  Curie", "eve curie"),
        ("sales activities", "Sales-Activity"),
    ],
)
def test_spelling_variants_normalize_to_same_concept(first_variant, second_variant):
    assert normalize_concept_name(first_variant) == normalize_concept_name(second_variant)


def test_abap_name_detection_accepts_upper_and_lower_case():
    assert all(map(is_abap_name, ["KONV", "VBAK-GBSTK", "me21n", "z_x1", "2220005"]))
    assert not any(map(is_abap_name, ["table", "follow-up", "2023", "zone"]))


@pytest.mark.parametrize(
    ("title", "expected_variant"),
    [
        ("39.10 S4TWL - Pricing", "Pricing"),
        ("Dark River (2017 film)", "Dark River"),
        ("Laie, Hawaii", "Laie"),
        ("Guide > Billing", "Billing"),
        ("1984 Summer Olympics", "1984 Summer Olympics"),
    ],
)
def test_last_title_variant_is_shortest(title, expected_variant):
    assert get_title_variants(title)[-1] == expected_variant


def test_item_number_requires_dot():
    assert [parse_item_number("39.10 Pricing"), parse_item_number("39 Steps")] == ["39.10", None]


def test_text_and_options_modules_do_not_import_spacy_or_numpy():
    modules = "s4lens.text.abap_names, s4lens.extraction.options, s4lens.text.sentences"
    code = f"import sys, {modules}; sys.exit('spacy' in sys.modules or 'numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
