import pytest

from tests.core.documents.helpers import format_blocks, read_document

HEADER_ROW = "<tr><th>Object</th><th>Status</th></tr>"


def read_blocks(text, suffix=".html"):
    return format_blocks(read_document(f"page{suffix}", text))


@pytest.mark.parametrize("suffix", [".html", ".md"])
@pytest.mark.parametrize(
    ("stylesheet", "markup"),
    [
        *(("", f"<{tag}>ZA</{tag}>") for tag in ("s", "del", "STRIKE")),
        *(("", f"<{tag}><p>ZA</p><ul><li>ZB</li></ul></{tag}>") for tag in ("s", "del", "strike")),
        ("", "<p hidden>ZA</p>"),
        ("", "<!-- ZA <b>ZB</b> -->"),
        ("", "<p style='DISPLAY: None'>ZA</p>"),
        ("", "<p style='visibility:hidden'><b>ZA</b> ZB</p>"),
        ("", "<span style='mso-hide:all'>ZA</span>"),
        ("", "<p style='text-decoration: underline line-through red'>ZA</p>"),
        ("", "<div style='mso-element:comment-list'><p>ZA</p></div>"),
        ("", "<div><p><a href='#cmnt_ref1' id='cmnt1'>[a]</a>ZA</p><p>ZB</p></div>"),
        (".c1{color:#000;text-decoration:line-through}", "<p class='c0 c1'>ZA</p>"),
        ("<!-- span.msoDel {text-decoration:line-through} -->", "<span class=msoDel>ZA</span>"),
        ("#old, i {text-decoration-line:line-through}", "<p id=old>ZA</p><i>ZB</i>"),
        ("div.old > p {display:none}", "<div class=old><p>ZA</p></div>"),
        ("@media screen {.a {display:none}}", "<p class=a>ZA</p>"),
        (".a {display:none !important}", "<p class=a style='display:block'>ZA</p>"),
        ("p:bad(( )) {display:none} .a {display:none}", "<p class=a>ZA</p>"),
        (".a {text-decoration:line-through} b {text-decoration:none}", "<p class=a><b>ZA</b></p>"),
    ],
)
def test_struck_and_hidden_text_is_omitted(stylesheet, markup, suffix):
    text = f"<style>{stylesheet}</style>\n\n<p>Before</p>\n{markup}\n<p>After</p>"

    assert read_blocks(text, suffix) == ["p Before", "p After"]


@pytest.mark.parametrize(
    ("stylesheet", "markup"),
    [
        ("@media print {p {display:none}}", "<p>ZA</p>"),
        ("body {display:none}", "<p>ZA</p>"),
        ("p::before, p:hover {display:none} /* p {display:none} */", "<p>ZA</p>"),
        ("#a {display:block} .a {display:none}", "<p id=a class=a>ZA</p>"),
        (".a {text-decoration:line-through}", "<p class=a style='text-decoration:none'>ZA</p>"),
        (".a {visibility:hidden}", "<p class=a>ZB<b style='visibility:visible'>ZA</b></p>"),
        ("", "<p style='text-line-through:none'>ZA</p>"),
        ("</style><style media=print>p {display:none}", "<p>ZA</p>"),
    ],
)
def test_visible_text_is_read(stylesheet, markup):
    assert read_blocks(f"<style>{stylesheet}</style>{markup}") == ["p ZA"]


@pytest.mark.parametrize(
    ("attribute", "expected_cell"), [("hidden", ""), ("style=text-decoration:line-through", "[…]")]
)
def test_omitted_cell_keeps_its_column_and_omitted_row_counts_in_a_span(attribute, expected_cell):
    rows = f"""<tr><td>ZA</td><td rowspan=2>removed</td></tr><tr {attribute}><td>ZB</td></tr>
        <tr><td>ZC</td><td>keep</td></tr><tr><td {attribute}>ZD</td><td>removed</td></tr>
        <tbody {attribute}><tr><td>ZE</td><td>removed</td></tr></tbody>"""

    assert read_blocks(f"<table>{HEADER_ROW}{rows}</table>") == [
        "t Object | Status",
        *("r ZA | removed", "r ZC | keep", f"r {expected_cell} | removed"),
    ]


@pytest.mark.parametrize(
    "columns",
    [
        "<col span=2><col width=0 style='display:none'><col>",
        "<colgroup><col><col><col style='visibility:collapse'></colgroup>",
        "<colgroup span=2></colgroup><colgroup hidden><col></colgroup>",
    ],
)
def test_hidden_column_is_omitted(columns):
    rows = """<tr><th>Object<th>Status<th>Rate<th>Note</tr><tr><td>ZA<td>keep<td>1450<td>a</tr>
        <tr><td>ZB<td>keep<td colspan=2>b</tr>"""

    assert read_blocks(f"<table>{columns}{rows}</table>") == [
        "t Object | Status | Note",
        *("r ZA | keep | a", "r ZB | keep | b"),
    ]


def test_markdown_single_tilde_strikes_except_inside_names():
    text = "Call ~ZA~ ~~ZB~~ ZC on a~vbeln = b~vbeln in ~5 of ~10 cases."

    assert read_blocks(text, ".md") == ["p Call ZC on a~vbeln = b~vbeln in ~5 of ~10 cases."]


def test_struck_heading_and_sentence_subject_leave_an_omission_mark():
    text = """# ZA\nZA stays. ~~ZB~~ is obsolete. ~~ZC is obsolete.~~ ZD stays.
        \n# ~~ZE~~\nObsolete.\n# ~~ZF~~\n~~Obsolete.~~\n# ZG\nIt stays."""

    assert read_blocks(text, ".md") == [
        *("h ZA", "p ZA stays. […] is obsolete. ZD stays."),
        *("h […]", "p Obsolete.", "h ZG", "p It stays."),
    ]


def test_entirely_struck_document_is_an_omission_mark():
    assert read_blocks("# ~~ZA~~\n~~ZA is obsolete.~~", ".md") == ["p […]"]
