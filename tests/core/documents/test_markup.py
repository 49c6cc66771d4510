import pytest
from hypothesis import given
from hypothesis import strategies as st

from s4lens.documents.outline import MAX_SECTION_CHARACTERS
from s4lens.errors import InputError
from tests.core.documents.helpers import format_blocks, get_section_titles, read_document


def test_front_matter_sets_title_and_url_of_single_section():
    text = "---\ntitle: '4.2 Prices'\nurl: https://wiki.example/p\n---\n## Tables\nA\n## Calls\nB"

    document = read_document("a.md", text.replace("\n", "\r\n"))

    assert (get_section_titles(document), document.url) == (
        ["4.2 Prices"],
        "https://wiki.example/p",
    )


def test_front_matter_with_invalid_yaml_sets_title():
    assert read_document("a.md", "---\ntitle: Prices: what changes\n---\nText").title == (
        "Prices: what changes"
    )


def test_non_http_url_is_ignored():
    assert read_document("a.md", "---\nurl: file:///notes.txt\n---\nText").url is None


@pytest.mark.parametrize(
    ("text", "expected_titles"),
    [
        ("Just text.", ["notes"]),
        ("# Plan\nIntro\n## Prices\nA\n## Stock\nB", ["Plan", "Plan > Prices", "Plan > Stock"]),
        ("# Prices\nA\n# Stock\nB", ["Prices", "Stock"]),
        ("# Plan\n## 1 Sales\n### 1.1 Prices\nA\n### 1.2 Stock\nB", ["1.1 Prices", "1.2 Stock"]),
        ("# Old prices\n## Symptom\nA\n## Solution\nB\n## Details\nC", ["Old prices"]),
        ("## Symptom\nA\n## Solution\nB", ["notes"]),
        ("---\ntitle: Plan\n---\n# Prices\nA\n# Stock\nB", ["Plan > Prices", "Plan > Stock"]),
        ("---\ntitle: Plan\n---\n# Plan\nA\n## Stock\nB", ["Plan"]),
        ("---\ntitle: Plan\n---\n# The plan\nA\n## Stock\nB", ["Plan"]),
        ("".join(f"# {index}\n## Why\nA\n## How\nB\n" for index in "XYZ"), ["X", "Y", "Z"]),
        ("# Plan\nA\n> ### Note\n> B", ["Plan"]),
    ],
)
def test_sections_split_at_topic_headings(text, expected_titles):
    assert get_section_titles(read_document("team/notes.md", text)) == expected_titles


def test_title_in_heading_and_in_front_matter_produce_equal_documents():
    body = "## Symptom\nIt fails.\n## Solution\nMend it."

    heading_document = read_document("a.md", f"# 4.2 Prices\n{body}")

    assert heading_document == read_document("a.md", f"---\ntitle: 4.2 Prices\n---\n{body}")


def test_large_table_splits_into_sections_with_repeated_header():
    rows = "".join(f"| ZTABLE_{index} | {'removed ' * 10}|\n" for index in range(1500))

    document = read_document("a.md", "| Object | Status |\n|-|-|\n" + rows)

    assert len(document.sections) == 3
    assert sum(block.startswith("r ") for block in format_blocks(document)) == 1500
    for section in document.sections:
        assert section.text.startswith("Object | Status\n")
        assert len(section.text) <= MAX_SECTION_CHARACTERS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("`Z_OLD` is **obsolete**,\nsee [this](a.md).", "Z_OLD is obsolete, see this."),
        (r"Z\_OLD &amp; Z\_NEW -&gt; gone", "Z_OLD & Z_NEW -> gone"),
        ("Assign <fs> from <your table> or <table>.", "Assign <fs> from <your table> or <table>."),
        ("<fs>", "<fs>"),
        ("CL_*_OLD and CL_*_NEW, but *not* Z*", "CL_*_OLD and CL_*_NEW, but not Z*"),
        ("Call ~~Z_OLD~~ Z_NEW<br>now<!-- or not -->", "Call Z_NEW now"),
    ],
)
def test_inline_markup_is_converted_to_plain_paragraph(text, expected):
    assert format_blocks(read_document("a.md", text)) == [f"p {expected}"]


def test_list_items_and_code_lines_become_blocks():
    text = "- one\n  - two\n\n1. three\n\n```abap\nLOOP AT t ASSIGNING <fs>.\n\nENDLOOP.\n```"

    assert format_blocks(read_document("a.md", text)) == [
        *("l one", "l two", "l three"),
        *("c LOOP AT t ASSIGNING <fs>.", "c ENDLOOP."),
    ]


def test_table_split_by_conversion_is_merged():
    header = "| Field   | Change |\n|-|-|\n"
    text = f"{header}\n| ZFLD1 | dropped |\n|-|-|\n| ZB | kept |\n\n{header}| ZC | new |"

    assert format_blocks(read_document("a.md", text)) == [
        *("t Field | Change", "r ZFLD1 | dropped"),
        *("r ZB | kept", "r ZC | new"),
    ]


@pytest.mark.parametrize(
    "header",
    [
        "ECC | S/4HANA",
        "Old | New in S4",
        "TABLE | STATUS",
        "ECC 6.0 object | Successor",
        "BAPI | Use",
    ],
)
def test_header_with_uppercase_labels_is_not_classified_as_data(header):
    assert format_blocks(read_document("a.md", f"|{header}|\n|-|-|\n|ZA|ZB|"))[0] == f"t {header}"


def test_html_table_in_markdown_expands_merged_cells():
    text = (
        "<table><tr><th>\n\nStatus\n\n</th><th>Object</th></tr>\n"
        "<tr><td rowspan=2>\n\n**removed**\n\n</td><td>ZA</td></tr><tr><td>ZB</td></tr>"
        "<tr><td colspan=2>More to come</td></tr></table>"
    )

    assert format_blocks(read_document("a.md", text)) == [
        *("t Status | Object", "r removed | ZA"),
        *("r removed | ZB", "r More to come | "),
    ]


def test_html_page_yields_only_visible_content():
    html = """<?xml version="1.0" encoding="utf-8"?><html><head><title>Prices</title>
        <link rel="canonical" href="https://wiki.example/p"><style>p {}</style></head>
        <body><nav>Home</nav>Before <b>Z_</b>OLD<script>run()</script>
        <table><tr><td><h2>Calls</h2><p hidden>Draft</p><ul><li><p>Größe</p></li></ul></td>
        <td>Aside</td></tr></table><footer>Imprint</footer>"""

    document = read_document("page.html", html)

    assert format_blocks(document) == [
        "h Prices",
        "p Before Z_OLD",
        "h Calls",
        "l Größe",
        "p Aside",
    ]
    assert (document.title, document.url) == ("Prices", "https://wiki.example/p")


def test_external_entity_and_iframe_are_not_resolved(tmp_path):
    (external_path := tmp_path / "other.txt").write_text("PRIVATE")
    html = (
        f'<!DOCTYPE html [<!ENTITY other SYSTEM "{external_path.as_uri()}">]>'
        f'<p>Text &other;</p><iframe src="{external_path.as_uri()}"></iframe>'
    )

    assert "PRIVATE" not in "".join(format_blocks(read_document("page.html", html)))


MARKDOWN_FRAGMENTS = [
    "# ",
    "\n",
    "\n\n",
    "- ",
    "> ",
    "|",
    "|-|",
    "*",
    "_",
    "`",
    "```",
    "---\n",
    "title:",
    "a ",
]
HTML_TAGS = [
    "<table>",
    "</table>",
    "<tr>",
    "<td rowspan=3>",
    "<th colspan=²>",
    "<h1>",
    "<pre>",
    "<a:b>",
]


@given(
    st.sampled_from(["a.md", "a.html", "a.txt"]),
    st.lists(
        st.sampled_from(MARKDOWN_FRAGMENTS + HTML_TAGS) | st.text(max_size=3), max_size=40
    ).map("".join),
)
def test_arbitrary_markup_is_parsed_or_raises_input_error(file_name, text):
    try:
        document = read_document(file_name, text)
    except InputError:
        return
    assert all(section.title and section.chunks for section in document.sections)


def test_unmatched_brackets_remain_text_and_adjacent_links_are_parsed():
    text = "[" * 3000 + "[Z_OLD](u) ![a [[b]] rows[1] [![picture](p) Z_NEW](u)"

    assert format_blocks(read_document("a.md", text)) == [
        "p " + "[" * 3000 + "Z_OLD ![a [[b]] rows[1] Z_NEW"
    ]


def test_confluence_page_keeps_code_and_omits_navigation():
    html = (
        '<div id="breadcrumb-section"><ol><li>Home</li></ol></div><p>Call it so:</p>'
        '<ac:structured-macro><ac:parameter ac:name="language">abap</ac:parameter>'
        "<ac:plain-text-body><![CDATA[<row> = zcl_new=>get( ).]]></ac:plain-text-body>"
        '</ac:structured-macro><div role="contentinfo">Generated on Monday</div>'
    )

    assert format_blocks(read_document("a.html", html)) == [
        "p Call it so:",
        "c <row> = zcl_new=>get( ).",
    ]


@pytest.mark.parametrize(
    ("file_name", "text", "expected_blocks"),
    [
        ("a.md", "---\ndate: 2026-06-01\n---\n# A\nB", ["h A", "p Date: 2026-06-01", "p B"]),
        ("a.md", "---\ncreated: 2024\nupdated: May 2025\n---\nB", ["p Date: May 2025", "p B"]),
        ("a.jsonl", '{"id": 1, "text": "B", "date": "2026-06"}', ["p Date: 2026-06", "p B"]),
    ],
)
def test_metadata_date_becomes_the_first_paragraph(file_name, text, expected_blocks):
    assert format_blocks(read_document(file_name, text)) == expected_blocks


def test_no_break_space_can_follow_a_heading_or_list_marker():
    assert format_blocks(read_document("a.md", "#\xa0A\n-\xa0B")) == ["h A", "l B"]
