"""Links from a name to the location of its evidence."""

from lsprotocol import types

from s4lens.assistant import Assistant
from s4lens.domain.verdicts import Evidence
from s4lens_lsp.analysis import BufferAnalysis


def find_definition(analysis: BufferAnalysis, position: types.Position) -> types.Location | None:
    """Locate the first evidence in a local text file for the name at `position` in `analysis`.

    Return None if there is no such evidence or the object is not affected, so that other language
    servers can resolve the name.
    """
    explained_use = analysis.explain_use_at(*analysis.buffer.to_line_column(position))
    location = (
        analysis.assistant.locate_explanation(explained_use.explanation) if explained_use else None
    )
    if not (location and location.line):
        return None
    start = types.Position(location.line - 1, 0)
    return types.Location(location.path.as_uri(), types.Range(start, start))


def get_evidence_url(assistant: Assistant, evidence: Evidence) -> str | None:
    """Return the URL of the local file of `evidence`, with its line or page if known.

    If `assistant` cannot locate the file, return the document's HTTP(S) URL, or None.
    """
    if location := assistant.locate_evidence(evidence):
        page_fragment = f"#page={evidence.page}" if evidence.page else ""
        return location.path.as_uri() + (f"#L{location.line}" if location.line else page_fragment)
    # A document's URL is untrusted, and editors execute `command:` links.
    is_http_url = evidence.url and evidence.url.startswith(("https://", "http://"))
    return evidence.url if is_http_url else None
