"""Helpers that build small graphs from explicit facts, without the parser."""

from pathlib import Path

from s4lens import Assistant
from s4lens.documents.builder import build_section
from s4lens.documents.lines import DocumentLine
from s4lens.domain.documents import BlockKind, Document
from s4lens.domain.graph import Entity, EntityType, Extraction, Fact, Mention
from s4lens.domain.verdicts import Attribute, Kind, Origin
from s4lens.store.writer import DatabaseWriter


def store_facts(
    source,
    sentence,
    name,
    kind="unknown",
    *,
    extra_paragraphs=(),
    condition="",
    origin="extracted",
    database_path=None,
    **values,
):
    """Store a document `source` whose first `sentence` states `values` about `name` and `kind`.

    `extra_paragraphs` follow the sentence, and `condition` qualifies each fact. The document has
    `origin` and goes into `database_path`, by default the project's database.
    """
    lines = [
        DocumentLine(BlockKind.PARAGRAPH, text, page=7) for text in (sentence, *extra_paragraphs)
    ]
    section = build_section(source, lines)
    facts = [
        Fact(name, Kind(kind), Attribute(key), value, 0, len(sentence), condition)
        for key, value in values.items()
    ]
    entity = Entity(name, EntityType.OBJECT)
    starts = [
        offset for offset in range(len(section.text)) if section.text.startswith(name, offset)
    ]
    mentions = [Mention(entity, offset, offset + len(name)) for offset in starts]
    with DatabaseWriter(database_path or Assistant().settings.db) as writer:
        extraction = Extraction(tuple(mentions), (), tuple(facts))
        writer.store_document(Document(source, source, (section,)), Origin(origin), [extraction])


def write_settings(text):
    Path("s4lens.toml").write_text(text, encoding="utf-8")


def ingest_catalog(text, file_name="list.csv", encoding="utf-8"):
    Path(file_name).write_bytes(text.encode(encoding))
    return Assistant().ingest(file_name)


def get_verdict(name, kind=None, **flags):
    return Assistant(**flags).explain(name, kind and Kind(kind)).verdict
