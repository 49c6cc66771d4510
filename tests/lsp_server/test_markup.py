from html import escape

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from s4lens_lsp.markup import MarkdownFormatter

MARKDOWN_FRAGMENTS = [
    *"\\`*_[]()<>!#&;~|-:/ \na1",
    "<b>",
    "&amp;",
    "![x](y)",
    "<a@b.c>",
    "__init__",
]
render_html = MarkdownIt("commonmark").enable(["strikethrough", "table"]).render


@given(st.lists(st.sampled_from(MARKDOWN_FRAGMENTS)).map("".join))
def test_quote_is_rendered_verbatim(quote):
    rows = [escape(" ".join(row.split()), quote=False) for row in quote.split("\n") if row.strip()]
    expected_html = "".join(f"“{row}”<br />\n" for row in rows)
    assert render_html(MarkdownFormatter().format_quote(quote, "Guide")) == (
        f"<blockquote>\n<p>{expected_html}— Guide</p>\n</blockquote>\n"
    )


def test_identifiers_are_not_escaped():
    assert (
        MarkdownFormatter().format_text("Use PRCD_ELEMENTS, if a < b & c.")
        == "Use PRCD_ELEMENTS, if a < b & c."
    )


def test_link_label_and_url_are_escaped():
    link = MarkdownFormatter().format_link("a](command:x) [b", "https://example.org/a) ![b](c")
    assert render_html(link).count("<a ") == 1
    assert ">a](command:x) [b</a></p>" in render_html(link)
