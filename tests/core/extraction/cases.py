"""Extraction test helpers, and the parser for the test cases in `NOTES_DIRECTORY`.

Each case starts with its expected verdicts: `=== NAME status > SUCCESSOR ...; NAME ...`.
"""

import re
from pathlib import Path

from s4lens.documents.reader import read_documents
from s4lens.domain.verdicts import Attribute, Status
from s4lens.extraction.options import ExtractionOptions
from s4lens.extraction.vocabulary import Vocabulary
from s4lens.indexing.pipeline import SECTION_STAGES, SectionBatchState, produce_graph
from s4lens.indexing.tasks import IngestConfig
from s4lens.settings import Settings

NOTES_DIRECTORY = Path(__file__).parent / "notes"


def read_cases(path):
    parts = re.split(r"^===(.*)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return [
        (text, _parse_expected_verdicts(header))
        for header, text in zip(parts[1::2], parts[2::2], strict=True)
    ]


def _parse_expected_verdicts(header):
    entries = (entry.replace(">", "").split() for entry in header.split(";") if entry.strip())
    return {name: (status, set(successors)) for name, status, *successors in entries}


def extract_sections(extractor, sections, schema=None):
    """Return the extractions of `sections`, using `extractor` and `schema`.

    Only the `SECTION_STAGES` before `produce_graph` are run.
    """
    config = IngestConfig(Settings(), "", ExtractionOptions(Vocabulary(), schema), "")
    state = SectionBatchState(config, None, extractor, sections)
    for stage in SECTION_STAGES[: SECTION_STAGES.index(produce_graph)]:
        stage(state)
    return state.extractions


def parse_sections(markdown):
    documents = read_documents("notes.md", markdown.encode())
    return [section for document in documents for section in document.sections]


def extract_facts(extractor, markdown):
    return [
        fact
        for extraction in extract_sections(extractor, parse_sections(markdown))
        for fact in extraction.facts
    ]


def get_affected_objects(facts):
    """Return the status and successors of each affected object in `facts`, by name."""
    return {
        fact.name: (fact.value, get_fact_values(facts, fact.name, Attribute.SUCCESSOR))
        for fact in facts
        if fact.attribute is Attribute.STATUS and Status(fact.value).is_affected
    }


def get_fact_values(facts, name, attribute):
    return {fact.value for fact in facts if fact.name == name and fact.attribute is attribute}
