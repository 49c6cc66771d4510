import pytest

from s4lens.files.patterns import matches_path, matches_whole_text


@pytest.mark.parametrize(
    ("pattern", "is_match"),
    [
        ("docs", True),
        ("DOCS/decisions", True),
        ("./docs/", True),
        ("**/decisions", True),
        ("docs\\Decisions", True),
        ("*.md", True),
        ("2026 [final].md", True),
        ("202? *", True),
        ("doc", False),
        ("202[0-9]*", False),
        ("decisions/docs", False),
    ],
)
@pytest.mark.parametrize(
    "path", ["docs/Decisions/2026 [final].md", "docs\\decisions\\2026 [final].md"]
)
def test_pattern_matches_whole_path_segments(path, pattern, is_match):
    assert matches_path(path, [pattern]) is is_match


def test_title_pattern_must_match_whole_title():
    assert matches_whole_text("Pricing / Rebates", ["pricing*"])
    assert not matches_whole_text("Pricing / Rebates", ["pricing"])
