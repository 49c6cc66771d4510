"""Rendering of the Home tab, the help text and the document list."""

from collections.abc import Sequence

from s4lens.domain.ingestion import GraphSize, Source, get_document_name
from s4lens.reports.messages import format_count, truncate_to_limit
from s4lens.settings import Settings
from s4lens_bot.views import blocks
from s4lens_bot.views.blocks import Json

_MAX_HOME_TAB_DOCUMENTS = 15
_MAX_LISTED_DOCUMENTS = 200

_INTRODUCTION_TEXT = (
    "I tell you what breaks when custom ABAP moves to S/4HANA, what to use instead, and where that "
    "is written. Mention me in a channel, send me a direct message, or use /s4lens."
)
_EXAMPLE_QUESTIONS = """\
• What replaces KONV?
• Can I still read MSEG?
• Which tables are affected by SAP Note 2198647?
• What do I call instead of MB1B?"""
_REVIEW_HELP = (
    'Paste ABAP, attach a source file, or choose "Review ABAP" in the menu of any message. '
    "The code is not stored."
)
_ADMIN_HELP = """\
• add, with files attached, teaches me those documents.
• remove NAME takes one out.
• documents lists them with their names."""


def render_home_tab(
    settings: Settings,
    graph_size: GraphSize,
    sources: Sequence[Source],
    user_id: str,
    access_notice: str = "",
) -> Json:
    """Render the Home tab for `user_id` from `settings`, `graph_size` and `sources`.

    A non-empty `access_notice` replaces the document list.
    """
    document_list = blocks.build_paragraphs(access_notice) or render_document_list(
        sources, _MAX_HOME_TAB_DOCUMENTS
    )
    summary_blocks = _render_graph_summary(settings, graph_size) + document_list
    rendered_blocks = [
        *render_help(settings, user_id),
        blocks.build_header("What I know"),
        *summary_blocks,
    ]
    return {"type": "home", "blocks": rendered_blocks}


def render_help(settings: Settings, user_id: str) -> list[Json]:
    """Render the help text, with the admin commands if `settings` lists `user_id` as admin."""
    retention_notice = (
        f"I keep questions for {format_count(settings.slack_retention_days, 'day')}. The team "
        "can list those that I declined or that were voted down, without the asker's name."
    )
    sections = {
        "Try asking": _EXAMPLE_QUESTIONS,
        "Review code": _REVIEW_HELP,
        "What is kept": retention_notice,
    }
    if user_id in settings.slack_admins:
        sections["For admins"] = _ADMIN_HELP
    rendered_blocks = blocks.build_paragraphs(_INTRODUCTION_TEXT)
    for title, text in sections.items():
        rendered_blocks += [blocks.build_header(title), *blocks.build_paragraphs(text)]
    return rendered_blocks


def render_document_list(
    sources: Sequence[Source], limit: int = _MAX_LISTED_DOCUMENTS
) -> list[Json]:
    """Render the first `limit` of `sources` and the count of the rest, or a no-documents notice."""
    lines = [
        truncate_to_limit(f"• {source.title} ({get_document_name(source.source)})", 300)
        for source in sources[:limit]
    ]
    if len(sources) > limit:
        lines.append(f"and {len(sources) - limit:,} more, which `s4lens sources` lists.")
    return blocks.build_paragraphs("\n".join(lines) or "No documents have been added yet.")


def _render_graph_summary(settings: Settings, graph_size: GraphSize) -> list[Json]:
    lines = ["Built-in facts on SAP's Simplification List."] if settings.builtin else []
    if graph_size.documents:
        lines.append(
            f"{format_count(graph_size.documents, 'document')}, with "
            f"{format_count(graph_size.chunks, 'passage')} and "
            f"{format_count(graph_size.relations, 'relation')}:"
        )
    return blocks.build_paragraphs("\n".join(lines))
