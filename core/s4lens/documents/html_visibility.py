"""Removal of struck and hidden text from HTML, by the CSS cascade of the document itself."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import cssselect2
import tinycss2
from lxml import etree
from tinycss2.ast import AtRule, IdentToken, Node, QualifiedRule

from s4lens.documents.struck_text import STRUCK_PLACEHOLDER

Element = etree._Element

# Retracted text, and the review comments that Word and Google Docs export.
_DEFAULT_STYLESHEET = """
s, del, strike { text-decoration: line-through !important }
[hidden], .MsoCommentReference, a.msocomanchor, [style*="mso-element:comment"],
a[id^="cmnt_ref"] { display: none !important }
"""
_GOOGLE_DOCS_COMMENTS_XPATH = etree.XPath("//div[p[1]/a[starts-with(@href, '#cmnt_ref')]]")
# Maps a CSS property to the effect that it controls, and the keywords that enable the effect.
_EFFECTS_BY_PROPERTY = {
    "display": ("removed", {"none"}),
    "mso-hide": ("removed_by_office", {"all"}),
    "visibility": ("invisible", {"hidden", "collapse"}),
    "text-decoration": ("struck", {"line-through"}),
    "text-decoration-line": ("struck", {"line-through"}),
}
_SCREEN_MEDIA_QUERIES = frozenset({"", "all", "screen", "only screen"})
_COLUMN_TAGS = ("col", "colgroup")


class _Declaration(NamedTuple):
    effect: str
    is_enabled: bool
    is_important: bool


def remove_hidden_html_text(root: Element) -> None:
    """Remove the hidden text below `root`, and replace struck text with `STRUCK_PLACEHOLDER`.

    The elements remain, so that table cells keep their columns and row spans. Hidden `col` and
    `colgroup` elements get the `hidden` attribute.
    """
    for comment in _GOOGLE_DOCS_COMMENTS_XPATH(root):
        comment.set("hidden", "")
    matcher = cssselect2.Matcher()
    stylesheets = [
        style.text or ""
        for style in root.iter("style")
        if _is_screen_media(style.get("media", ""))
        and next(style.iterancestors("noscript", "template"), None) is None
    ]
    for stylesheet in (_DEFAULT_STYLESHEET, *stylesheets):
        _add_rules(matcher, tinycss2.parse_stylesheet(stylesheet, skip_comments=True))
    # Pages hide `html` or `body` only until a script has run, so their styles are not evaluated.
    for root_child in cssselect2.ElementWrapper.from_html_root(root).iter_children():
        for child in (
            root_child.iter_children() if root_child.local_name == "body" else (root_child,)
        ):
            _apply_styles(child, matcher, is_parent_invisible=False)


def _is_screen_media(media_queries: str) -> bool:
    return any(query.strip() in _SCREEN_MEDIA_QUERIES for query in media_queries.lower().split(","))


def _add_rules(matcher: cssselect2.Matcher, rules: Iterable[Node]) -> None:
    """Add to `matcher` those of `rules` that affect visibility on every screen."""
    pending_rules = list(rules)[::-1]
    while pending_rules:
        rule = pending_rules.pop()
        if isinstance(rule, QualifiedRule) and (
            declarations := tuple(_iter_declarations(rule.content))
        ):
            try:
                selectors = cssselect2.compile_selector_list(rule.prelude)
            except cssselect2.SelectorError, RecursionError:  # browsers also skip such a rule
                continue
            for selector in selectors:
                if selector.pseudo_element is None:
                    matcher.add_selector(selector, declarations)
        elif isinstance(rule, AtRule) and rule.content:
            keyword, prelude = rule.lower_at_keyword, tinycss2.serialize(rule.prelude)
            if keyword == "layer" or (keyword == "media" and _is_screen_media(prelude)):
                pending_rules += reversed(tinycss2.parse_rule_list(rule.content))


def _iter_declarations(content: str | list[Node]) -> Iterator[_Declaration]:
    for node in tinycss2.parse_blocks_contents(content):
        if node.type == "declaration" and node.lower_name in _EFFECTS_BY_PROPERTY:
            effect, enabling_keywords = _EFFECTS_BY_PROPERTY[node.lower_name]
            keywords = {token.lower_value for token in node.value if isinstance(token, IdentToken)}
            if keywords.isdisjoint({"inherit", "unset"}) or effect != "invisible":
                yield _Declaration(effect, bool(keywords & enabling_keywords), node.important)


@lru_cache(maxsize=1024)
def _parse_inline_style(style: str) -> tuple[_Declaration, ...]:
    return tuple(_iter_declarations(style))


def _apply_styles(
    wrapper: cssselect2.ElementWrapper, matcher: cssselect2.Matcher, is_parent_invisible: bool
) -> None:
    """Remove the hidden text of `wrapper` and its descendants, and mask their struck text.

    A descendant can override `visibility`, but not `display` or `text-decoration`.
    """
    element: Element = wrapper.etree_element
    declarations = [
        declaration for *_, payload in matcher.match(wrapper) for declaration in payload
    ]
    declarations += _parse_inline_style(element.get("style", ""))
    declarations.sort(key=lambda declaration: declaration.is_important)
    effects = {declaration.effect: declaration.is_enabled for declaration in declarations}
    is_invisible = effects.pop("invisible", is_parent_invisible)
    if element.tag in _COLUMN_TAGS:
        if is_invisible or effects.get("removed") or element.get("width") == "0":
            element.set("hidden", "")
    elif any(effects.values()):
        is_struck = effects.pop("struck", False) and not is_invisible and not any(effects.values())
        for descendant in element.iter():
            _clear_own_text(descendant, STRUCK_PLACEHOLDER if is_struck else "")
        return
    if is_invisible:
        _clear_own_text(element, "")
    for child in wrapper.iter_children():
        _apply_styles(child, matcher, is_invisible)


def _clear_own_text(element: Element, placeholder: str) -> None:
    element.text = placeholder if (element.text or "").strip() else None
    for child in element:
        child.tail = placeholder if (child.tail or "").strip() else None
