"""PDF parser that uses Docling's layout models and OCR. Requires the `layout` extra."""

import io
from functools import cache
from importlib.util import find_spec

from docling.datamodel.base_models import DocumentStream, InputFormat
from docling.document_converter import DocumentConverter

from s4lens.documents.docling_items import iter_document_lines
from s4lens.documents.lines import ParsedDocument
from s4lens.documents.pdf.parser import open_pdf
from s4lens.errors import InputError, ModelError
from s4lens.models.hub import configure_hub
from s4lens.network import describe_network_failure
from s4lens.settings import Settings


def parse_pdf_layout(data: bytes) -> ParsedDocument:
    """Parse the PDF file `data` with Docling's layout models and OCR.

    Raise `InputError` if the PDF cannot be read, and `ModelError` if the models cannot be loaded.
    """
    with open_pdf(data):
        result = _load_converter().convert(
            DocumentStream(name="document.pdf", stream=io.BytesIO(data)), raises_on_error=False
        )
    if result.errors:
        raise InputError(f"Docling cannot read the PDF: {result.errors[0].error_message}")
    return ParsedDocument(list(iter_document_lines(result.document)))


@cache
def _load_converter() -> DocumentConverter:
    if not find_spec("docling_ibm_models"):
        raise ModelError('The setting pdf_layout needs an extra: pip install ".[layout]"')
    configure_hub(Settings.load_from_environment())
    converter = DocumentConverter([InputFormat.PDF])
    try:
        converter.initialize_pipeline(InputFormat.PDF)
    except Exception as error:  # from the hub, torch or the OCR engine
        raise ModelError(
            f"Cannot load Docling's layout models: {describe_network_failure(error)} "
            "Without a network, set DOCLING_ARTIFACTS_PATH to the model directory."
        ) from error
    return converter
