"""Findings as an XLSX worklist for assigning and tracking migration tasks."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.exceptions import XlsxWriterException

from s4lens.domain.findings import Finding, Review, Severity, Suppression
from s4lens.domain.impact import AtcAdvice, AtcExport, AtcSheet, Impact
from s4lens.domain.verdicts import Evidence
from s4lens.errors import InputError
from s4lens.files.output import is_stream, open_output
from s4lens.reports.portable import remove_absolute_paths
from s4lens.reports.serialization import format_citation

MAX_ROWS = 1_048_575  # Excel's row limit minus the header row
# A ZIP archive comment, which spreadsheet applications drop when they save the workbook.
_UNMODIFIED_MARKER = b"As s4lens wrote it"
_WORK_STATUSES = ["open", "in progress", "done", "accepted", "unused code"]
_LABELS_BY_SUPPRESSION = {
    Suppression.PSEUDO_COMMENT: "pseudo-comment",
    Suppression.OVERRIDE: "override",
    Suppression.IGNORED_RULE: "ignored rule",
    Suppression.BASELINE: "baseline",
}
_INTEGER_PATTERN = re.compile(r"0|[1-9][0-9]{0,14}")
_WorksheetRow = Sequence[str | int]

# Column titles and widths of each sheet.
_FINDING_COLUMNS = {
    "Status": 12, "Owner": 14, "Severity": 10, "Topic": 34, "Package": 20, "Custom object": 30,
    "File": 36, "Line": 8, "SAP object": 18, "Finding": 70, "Use instead": 28, "SAP Note": 18,
    "Fix": 12, "Code": 50, "Evidence": 70, "Source": 44, "Rule": 20, "Why unsafe": 60,
    "Verdict": 16,
}  # fmt: skip
_TOPIC_COLUMNS = {
    "Topic": 48, "Errors": 10, "Warnings": 12, "Hints": 10, "Custom objects": 17,
    "Safe fixes": 13, "Unsafe fixes": 15, "SAP Note": 20, "What to do": 120,
}  # fmt: skip
_CALLER_COLUMNS = {"Custom object": 32, "Kind": 13, "Package": 24, "Inherits": 11, "Through": 90}
_SKIPPED_COLUMNS = {"File": 50, "Line": 8, "Reason": 90}
_SUPPRESSED_COLUMNS = {
    "Suppressed by": 18, "Severity": 10, "File": 36, "Line": 8, "SAP object": 18, "Finding": 70,
    "Rule": 20, "Reason": 60,
}  # fmt: skip
_SUMMARY_COLUMNS = {"Measure": 44, "Count": 10, "Details": 90}
_ADVICE_COLUMNS = {
    "s4lens verdict": 16, "Use instead": 30, "Topic": 36, "What to do": 70, "Evidence": 70,
    "Source": 44, "Matched by": 14,
}  # fmt: skip


def validate_overwrite(path: Path) -> None:
    """Raise `InputError` unless `path` is a stream, missing, empty or an unmodified worklist.

    Users record their progress in the worklist, so a modified one must not be overwritten.
    """
    if is_stream(path) or not path.exists() or not path.stat().st_size:
        return
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.comment == _UNMODIFIED_MARKER:
                return
    except zipfile.BadZipFile:
        pass
    raise InputError(f"{path} may contain user edits. Choose another path or delete the file.")


def write_worklist(path: Path, impact: Impact | None, atc_export: AtcExport | None) -> None:
    """Write the sheets for `impact` and `atc_export` atomically to the workbook `path`.

    Raise `InputError` if `path` must not be overwritten (see `validate_overwrite` and
    `open_output`), a sheet would exceed `MAX_ROWS`, or XlsxWriter fails.
    """
    validate_overwrite(path)
    if impact and len(impact.review.findings) > MAX_ROWS:
        raise InputError(
            f"The findings exceed the sheet limit of {MAX_ROWS:,} rows. Select fewer packages."
        )
    impact, atc_export = remove_absolute_paths(impact), remove_absolute_paths(atc_export)
    buffer = io.BytesIO()
    try:
        with Workbook(buffer) as workbook:
            if impact:
                _add_impact_sheets(workbook, impact)
            for index, sheet in enumerate(atc_export.sheets if atc_export else ()):
                _add_atc_sheet(workbook, f"ATC {index + 1}" if index else "ATC", sheet)
    except XlsxWriterException as error:
        raise InputError(f"Cannot write {path}: {error}") from None
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.comment = _UNMODIFIED_MARKER
    with open_output(path) as stream:
        stream.write(buffer.getvalue())


def _add_impact_sheets(workbook: Workbook, impact: Impact) -> None:
    row_count = _add_sheet(
        workbook, "Worklist", _FINDING_COLUMNS.items(), _iter_finding_rows(impact)
    )
    validation = {"validate": "list", "source": _WORK_STATUSES, "show_error": False}
    workbook.get_worksheet_by_name("Worklist").data_validation(
        1, 0, max(row_count, 1), 0, validation
    )
    _add_sheet(workbook, "Topics", _TOPIC_COLUMNS.items(), _iter_topic_rows(impact))
    _add_sheet(workbook, "Hit through calls", _CALLER_COLUMNS.items(), _iter_caller_rows(impact))
    skipped_rows = (
        (impact.short_paths[entry.path], entry.line or "", entry.reason)
        for entry in impact.review.skipped
    )
    _add_sheet(workbook, "Not judged", _SKIPPED_COLUMNS.items(), skipped_rows)
    _add_sheet(workbook, "Suppressed", _SUPPRESSED_COLUMNS.items(), _iter_suppressed_rows(impact))
    _add_sheet(workbook, "Summary", _SUMMARY_COLUMNS.items(), _iter_summary_rows(impact.review))


def _add_atc_sheet(workbook: Workbook, name: str, sheet: AtcSheet) -> None:
    column_count = max([len(sheet.header), *(len(cells) for cells, _ in sheet.rows)])
    header = sheet.header + ("",) * (column_count - len(sheet.header))
    columns = [*((title, max(len(title) + 4, 16)) for title in header), *_ADVICE_COLUMNS.items()]
    rows = (
        [int(cell) if _INTEGER_PATTERN.fullmatch(cell) else cell for cell in cells]
        + [""] * (column_count - len(cells))
        + _build_advice_cells(advice)
        for cells, advice in sheet.rows
    )
    _add_sheet(workbook, name, columns, rows)


def _add_sheet(
    workbook: Workbook, name: str, columns: Iterable[tuple[str, int]], rows: Iterable[_WorksheetRow]
) -> int:
    """Add the sheet `name` and return its number of data rows.

    Strings are written as string cells so that none is interpreted as a formula. Raise `InputError`
    if there are more than `MAX_ROWS` rows.
    """
    sheet = workbook.add_worksheet(name)
    header_format = workbook.add_format(
        {"bold": True, "font_color": "white", "bg_color": "#1f2a44"}
    )
    last_column = row_index = 0
    for last_column, (title, width) in enumerate(columns):
        sheet.set_column(last_column, last_column, width)
        sheet.write_string(0, last_column, _sanitize_cell_text(title), header_format)
    for row_index, row in enumerate(rows, 1):
        if row_index > MAX_ROWS:
            raise InputError(f"The sheet {name} would have more than {MAX_ROWS:,} rows.")
        for column_index, value in enumerate(row):
            if isinstance(value, int):
                sheet.write_number(row_index, column_index, value)
            elif value:
                sheet.write_string(row_index, column_index, _sanitize_cell_text(value))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, row_index, last_column)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    return row_index


def _sanitize_cell_text(value: str) -> str:
    if value.startswith("<r>"):  # XlsxWriter would write it as unescaped rich-text XML
        value = f" {value}"
    return value if value.isascii() else value.encode(errors="replace").decode()


def _iter_finding_rows(impact: Impact) -> Iterator[_WorksheetRow]:
    for severity in Severity:
        for topic in impact.topics:
            for finding in topic.findings:
                if finding.severity is severity:
                    yield _build_finding_row(impact, topic.title, finding)


def _build_finding_row(impact: Impact, topic_title: str, finding: Finding) -> _WorksheetRow:
    owner, fix = impact.objects[impact.owners[finding.path]], finding.fix
    no_fix_label = "none needed" if finding.severity is Severity.HINT else "by hand"
    return (
        *(_WORK_STATUSES[0], "", finding.severity.value, topic_title, owner.package, owner.name),
        *(impact.short_paths[finding.path], finding.line, finding.object or "", finding.message),
        *(", ".join(finding.successors), ", ".join(finding.notes)),
        ("safe" if fix.safe else "unsafe") if fix else no_fix_label,
        finding.source_line.strip(),
        *_build_evidence_cells(next(iter(finding.evidence), None)),
        finding.rule,
        (fix and fix.reason) or "",
        "" if finding.confirmed else "not confirmed",
    )


def _iter_suppressed_rows(impact: Impact) -> Iterator[_WorksheetRow]:
    for entry in impact.review.suppressed:
        finding = entry.finding
        yield (
            *(_LABELS_BY_SUPPRESSION[entry.suppressed_by], finding.severity.value),
            *(impact.short_paths[finding.path], finding.line, finding.object or ""),
            *(finding.message, finding.rule, entry.reason or ""),
        )


def _iter_summary_rows(review: Review) -> Iterator[_WorksheetRow]:
    severity_counts = Counter(finding.severity for finding in review.findings)
    suppression_counts = Counter(entry.suppressed_by for entry in review.suppressed)
    yield "Files read", review.files
    yield "Errors", severity_counts[Severity.ERROR]
    yield "Warnings", severity_counts[Severity.WARNING]
    yield "Files not read", len(review.unread_files), 'Listed in the sheet "Not judged".'
    yield (
        "Statements not judged",
        len(review.unjudged_statements),
        'Listed in the sheet "Not judged".',
    )
    for suppression, label in _LABELS_BY_SUPPRESSION.items():
        yield f"Findings suppressed by {label}", suppression_counts[suppression]
    for warning in review.warnings:
        yield "Warning about this run", "", warning


def _iter_topic_rows(impact: Impact) -> Iterator[_WorksheetRow]:
    for topic in impact.topics:
        severity_counts = Counter(finding.severity for finding in topic.findings)
        fix_counts = Counter(finding.fix.safe for finding in topic.findings if finding.fix)
        owner_indexes = {impact.owners[finding.path] for finding in topic.findings}
        notes = (topic.guide or topic.findings[0]).notes
        counts = (
            *(severity_counts[severity] for severity in Severity),
            len(owner_indexes),
            fix_counts[True],
            fix_counts[False],
        )
        yield topic.title, *counts, ", ".join(notes), topic.guide.guide if topic.guide else ""


def _iter_caller_rows(impact: Impact) -> Iterator[_WorksheetRow]:
    for severity in Severity:
        for caller in impact.objects:
            if caller.inherited is severity:
                call_chain_text = " → ".join(
                    f"{callee.kind} {callee.name}" for callee in impact.get_call_chain(caller)
                )
                yield (
                    caller.name,
                    caller.kind.value,
                    caller.package,
                    severity.value,
                    call_chain_text,
                )


def _build_advice_cells(advice: AtcAdvice | None) -> list[str | int]:
    if not advice:
        return ["unknown"]
    return [
        advice.status or "see topic",
        ", ".join(advice.successors),
        *((advice.topic.title, advice.topic.guide) if advice.topic else ("", "")),
        *_build_evidence_cells(advice.evidence),
        advice.matched_by,
    ]


def _build_evidence_cells(evidence: Evidence | None) -> tuple[str, str]:
    return (evidence.quote, format_citation(evidence)) if evidence else ("", "")
