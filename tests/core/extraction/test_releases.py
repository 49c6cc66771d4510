import pytest

from s4lens.documents.builder import build_section
from s4lens.documents.lines import DocumentLine
from s4lens.domain.documents import BlockKind


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (
            "These programs are no longer available: Z_A, Z_B, "
            "Z_C (deleted as of release SAP S/4HANA 2022) Z_D",
            {"Z_C": "2022"},
        ),
        (
            "Programs Z_A (since S/4HANA 1909) and Z_B (since S/4HANA 2022) are obsolete.",
            {"Z_A": "1909", "Z_B": "2022"},
        ),
        (
            "Programs Z_A and Z_B are removed (as of S/4HANA 2022).",
            {"Z_A": "2022", "Z_B": "2022"},
        ),
        ("Table Z_A is removed as of S/4HANA 2022, and table Z_B is obsolete.", {"Z_A": "2022"}),
        ("Table Z_A is obsolete, but as of release 2022, table Z_B is removed.", {"Z_B": "2022"}),
        ("Table Z_A is obsolete since 1909.", {"Z_A": "1909"}),
        ("Table Z_A is obsolete in SAP S/4HANA, on-premise edition 2020.", {"Z_A": "2020"}),
        ("Table Z_A is obsolete as of 2025.", {}),
        ("Table Z_A is obsolete from March 2025.", {}),
        ("Table Z_A is obsolete since 2025-03-01.", {}),
        ("Table Z_A is obsolete with the S/4HANA rollout 2025.", {}),
        ("Table Z_A is obsolete with our release 2025.", {}),
        ("Table Z_A is obsolete and stays readable until S/4HANA 2025.", {}),
    ],
)
def test_release_is_assigned_only_to_associated_names(extractor, sentence, expected):
    section = build_section("Notes", [DocumentLine(BlockKind.PARAGRAPH, sentence)])
    facts = extractor.extract_triples([extractor.segment_section(section)])[0].facts
    assert "Z_A" in {fact.name for fact in facts if fact.attribute == "status"}
    assert {fact.name: fact.value for fact in facts if fact.attribute == "release"} == expected
