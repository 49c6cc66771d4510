import io
import zipfile
import zlib
from pathlib import Path

import pytest

from s4lens import Assistant
from s4lens.documents.limits import MEGABYTE, check_pdf_streams
from s4lens.indexing import parse_limits
from s4lens.indexing.tasks import FileContent
from s4lens.parallel.isolation import ResourceLimits, isolated_runner
from tests.core.indexing.helpers import CATALOG_CSV, PRICING_MARKDOWN, write_file


def build_pdf(stream_megabytes, dictionary=b"/Filter/FlateDecode", compression_count=1):
    stream = b"0 0 m 9 9 l S\n" * (stream_megabytes * MEGABYTE // 14)
    for _ in range(compression_count):
        stream = zlib.compress(stream, 1)
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Count 1/Kids[3 0 R]>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Length %d%s>>stream\n%s\nendstream endobj\ntrailer<</Root 1 0 R>>\n"
    ) % (len(stream), dictionary, stream)


def build_office_file(member_name, xml):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member_name, xml)
    return buffer.getvalue()


@pytest.fixture
def isolated_tasks(monkeypatch):
    """Limit isolated tasks to 100 MB of memory, and return a list that records each one run."""

    def record_and_run(task, limits, original_run=isolated_runner.run_task):
        tasks.append(task)
        return original_run(task, ResourceLimits(100 * MEGABYTE, limits.cpu_seconds))

    tasks = []
    monkeypatch.setattr(isolated_runner, "run_task", record_and_run)
    return tasks


def test_file_over_memory_limit_is_rejected_without_retry(assistant, isolated_tasks):
    write_file("docs/a.csv", CATALOG_CSV)
    write_file("docs/z.md", PRICING_MARKDOWN)
    pdf = build_pdf(30, b"/Filter[/FlateDecode/FlateDecode]", compression_count=2)
    Path("docs/drawing.pdf").write_bytes(pdf)

    report = assistant.ingest("docs")

    [failure] = report.failed
    assert (report.added, failure.path, len(isolated_tasks)) == (2, "docs/drawing.pdf", 1)
    assert "exceeds the limit of 100 MB of memory" in failure.reason
    assert assistant.ingest_bytes("upload.pdf", pdf).failed[0].reason == failure.reason


def test_oversized_content_is_rejected_before_parsing(assistant):
    docx = build_office_file("word/document.xml", "<w:p><w:r/></w:p>" * 210_000)
    assert "200,000 paragraphs" in assistant.ingest_bytes("a.docx", docx).failed[0].reason
    assert "content of a page" in assistant.ingest_bytes("a.pdf", build_pdf(101)).failed[0].reason


def test_large_image_is_not_page_content():
    assert check_pdf_streams(build_pdf(101, b"/Subtype /Image/Filter/FlateDecode")) is None


def test_dask_worker_parses_in_child_process():
    distributed = pytest.importorskip("distributed")
    Path("drawing.pdf").write_bytes(build_pdf(101))
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        report = Assistant(db="graph.db", scheduler=cluster.scheduler_address).ingest("drawing.pdf")
    assert "content of a page" in report.failed[0].reason


@pytest.mark.parametrize(
    ("name", "content_size_bytes", "measured_memory_megabytes", "measured_cpu_seconds"),
    [
        ("709-pages.pdf", 2_770_000, 73, 6.3),
        ("1000-pages.docx", 5_100_000, 354, 13.3),
        ("50000-rows.xlsx", 27_400_000, 151, 2.0),
    ],
)
def test_limits_exceed_measured_use(
    name, content_size_bytes, measured_memory_megabytes, measured_cpu_seconds
):
    data = bytes(content_size_bytes)
    content = FileContent(name, data if name.endswith(".pdf") else build_office_file("a.xml", data))
    limits = parse_limits.compute_parse_limits(content, pdf_layout=False)
    assert limits.memory_bytes > 5 * measured_memory_megabytes * MEGABYTE
    assert limits.cpu_seconds > 10 * measured_cpu_seconds
