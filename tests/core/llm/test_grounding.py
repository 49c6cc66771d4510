import pytest
from hypothesis import given
from hypothesis import strategies as st

from s4lens.answering.llm.grounding import GroundingValidator, normalize_visible_text

EVIDENCE = [
    "Table KONV is no longer filled. Read PRCD_ELEMENTS or /ACME/PRICE, see SAP Note 0002220005.",
    "The field GBSTK moved to VBAK in 1511. Transaction F-02 and ME21N stay.",
    "VBAP holds the items. More is at https://wiki.example.com/pricing and in plan.pdf.",
]
VALIDATOR = GroundingValidator(EVIDENCE, {"MARA", "EKKO"}.__contains__, None)


@pytest.mark.parametrize(
    "response",
    [
        "No. In S/4HANA, konv stays empty, so a SELECT finds nothing; use prcd_elements instead.",
        "SAP Note 2220005 applies since 1511, e.g. to KONV-based reports, BAPIs and /acme/price.",
        "Read VBAK-GBSTK. The table holds every status. Either F-02 or me21n works.",
        "See https://wiki.example.com/pricing. It says “KONV is no longer filled”.",
        "Through three quick rewrites, psychology and rhythm, the team knows why. It's simple.",
    ],
)
def test_supported_content_is_accepted(response):
    assert VALIDATOR.find_unsupported_content(normalize_visible_text(response)) is None


@pytest.mark.parametrize(
    ("response", "expected_kind"),
    [
        ("Use KONV_ELEMENTS.", "name"),
        ("Use PRCD_ELEMENT.", "name"),
        ("Use prcd_items.", "name"),
        ("It moved to KONP.", "name"),
        ("It moved to konp.", "name"),
        ("It moved to Konp.", "name"),
        ("It moved to ekko.", "name"),
        ("It moved to bseg.", "name"),
        ("It moved to table acdoca.", "name"),
        ("It moved to `lips`.", "name"),
        ("It moved to zprice.", "name"),
        ("Start me22n.", "name"),
        ("Start F-03.", "name"),
        ("Read /OTHER/PRICE.", "name"),
        ("Read VBAP-GBSTK.", "name"),
        ("Read K\u041eNV.", "name"),
        ("Read k\u043env.", "name"),
        ("Read KONV\u200bP.", "name"),
        ("Read KONV**P**.", "name"),
        ("Read \uff2b\uff2f\uff2e\uff30.", "name"),
        ("See note 2220006.", "number"),
        ("See note 222000.", "number"),
        ("See note 2 220 006.", "number"),
        ("It went in 1709.", "number"),
        ("See https://wiki.example.com/pricing?q=konv.", "link"),
        ("See www.example.org.", "link"),
        ("See guide.pdf.", "link"),
        ("Write to help@wiki.example.com.", "link"),
        ('It says "KONV is filled as before".', "quotation"),
        ("It is empty [Migration guide].", "source"),
    ],
)
def test_unsupported_content_is_detected(response, expected_kind):
    assert expected_kind in VALIDATOR.find_unsupported_content(normalize_visible_text(response))


def test_vocabulary_distinguishes_words_from_identifiers():
    validator = GroundingValidator(
        EVIDENCE, {"PLAN", "COST"}.__contains__, {"cost", "layout"}.__contains__
    )
    assert validator.find_unsupported_content("The table layout has a cost.") is None
    assert validator.find_unsupported_content("Read acdoca.") == "a name"


@given(st.text() | st.from_regex(r'[A-Za-z0-9_/.:@\[\]" -]{0,60}', fullmatch=True))
def test_evidence_text_is_always_accepted(text):
    assert (
        GroundingValidator([text], bool, None).find_unsupported_content(
            normalize_visible_text(text)
        )
        is None
    )
