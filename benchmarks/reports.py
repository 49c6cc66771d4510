"""Times of reports, fixes and --diff on 1x and 10x generated code, and of a real code report."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measurements import S4LENS_COMMAND, BenchmarkMetric, measure_process

_BASE_PROGRAM_COUNT, _PACKAGE_COUNT, _ROUTINES_PER_PROGRAM = 100, 20, 10
_FINDINGS_PER_PROGRAM = 5 * _ROUTINES_PER_PROGRAM
_ROUTINE_TEMPLATE = """\
FORM step_{number} USING document TYPE vbeln.
  DATA category TYPE vbtyp.
  SELECT SINGLE kwert FROM konv WHERE knumv = @document INTO @DATA(amount).
  SELECT SINGLE gbsta FROM vbup WHERE vbeln = @document INTO @DATA(status).
  SELECT SINGLE dmbtr FROM bseg WHERE belnr = @document INTO @amount.
  UPDATE vbuk SET gbstk = @status WHERE vbeln = @document.
{filler}ENDFORM.
"""


def run_benchmark(
    data_directory: Path, work_directory: Path, abap_directory: Path | None
) -> Iterator[BenchmarkMetric]:
    timings_1x = dict(_measure_commands(work_directory / "usual", _BASE_PROGRAM_COUNT))
    timings_10x = dict(_measure_commands(work_directory / "tenfold", 10 * _BASE_PROGRAM_COUNT))
    finding_count = _BASE_PROGRAM_COUNT * _FINDINGS_PER_PROGRAM
    for name, duration_1x in timings_1x.items():
        yield BenchmarkMetric(f"{name}, {finding_count:,} findings", duration_1x, "s")
        target = "under 10 times the usual size's"
        yield BenchmarkMetric(
            f"{name}, {10 * finding_count:,} findings",
            timings_10x[name],
            "s",
            10 * duration_1x,
            target,
        )
    if abap_directory:
        options = ("--db", work_directory / "none.db", abap_directory)
        check_run = measure_process(*S4LENS_COMMAND, "check", "--format", "json", *options)
        report_run = measure_process(
            *S4LENS_COMMAND, "report", "--output", work_directory / "real.html", *options
        )
        yield BenchmarkMetric(
            "report on the real code, beside check", report_run.seconds, "s", check_run.seconds
        )
        yield BenchmarkMetric(
            "The same: memory", report_run.peak_megabytes, "MB", check_run.peak_megabytes
        )


def _measure_commands(directory: Path, program_count: int) -> Iterator[tuple[str, float]]:
    def measure_command(*arguments: str | Path) -> float:
        return measure_process(
            *S4LENS_COMMAND, *arguments, "--db", directory / "none.db", source_directory
        ).seconds

    source_directory, report_path = directory / "code", directory / "report.html"
    shutil.rmtree(directory, ignore_errors=True)
    _write_programs(source_directory, program_count)
    yield "check as JSON", measure_command("check", "--format", "json")
    yield "check as SARIF", measure_command("check", "--format", "sarif")
    yield "report", measure_command("report", "--output", report_path)
    yield (
        "report with worklist",
        measure_command("report", "-o", report_path, "--xlsx", directory / "work.xlsx"),
    )
    yield from _measure_browser_latency(report_path)
    _create_git_repository(source_directory)
    yield "check --fix --unsafe-fixes", measure_command("check", "--fix", "--unsafe-fixes")
    yield "check --diff with every file changed", measure_command("check", "--diff", "HEAD")


def _write_programs(source_directory: Path, program_count: int) -> None:
    """Write `program_count` programs; program n submits program n // 2, so calls form a tree."""
    filler = "".join(f"  WRITE: / document, amount, {line_number}.\n" for line_number in range(20))
    routines = "".join(
        _ROUTINE_TEMPLATE.format(number=routine_number, filler=filler)
        for routine_number in range(_ROUTINES_PER_PROGRAM)
    )
    for number in range(program_count):
        package_directory = source_directory / f"zpackage{number % _PACKAGE_COUNT}"
        package_directory.mkdir(parents=True, exist_ok=True)
        header = f"REPORT zlist{number}.\nSUBMIT zlist{number // 2} AND RETURN.\n"
        (package_directory / f"zlist{number}.prog.abap").write_text(header + routines)


def _create_git_repository(source_directory: Path) -> None:
    git_command = ("git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
    for arguments in (("init",), ("add", "."), ("commit", "--no-gpg-sign", "--message", "Start")):
        subprocess.run(
            (*git_command, *arguments), cwd=source_directory, check=True, capture_output=True
        )


def _measure_browser_latency(report_path: Path) -> Iterator[tuple[str, float]]:
    """Yield the load and search times of `report_path` in Chromium; nothing without Chromium."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        return
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        start_time = time.perf_counter()
        page.goto(f"{report_path.absolute().as_uri()}#findings")
        page.wait_for_selector("tbody tr")
        load_end_time = time.perf_counter()
        page.get_by_role("searchbox").fill("zlist77.prog")
        page.get_by_text(f"{_FINDINGS_PER_PROGRAM} findings", exact=True).wait_for()
        search_end_time = time.perf_counter()
    yield "Opening the page in Chromium", load_end_time - start_time
    yield "A search in the page", search_end_time - load_end_time
