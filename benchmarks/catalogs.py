"""Import and query times for object catalogs of 20,000 and 200,000 rows."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measurements import S4LENS_COMMAND, BenchmarkMetric, measure_process

_OBJECT_TYPES = ("TABL", "FUNC", "TRAN", "PROG", "CLAS", "DTEL")


def run_benchmark(
    data_directory: Path, work_directory: Path, abap_directory: Path | None
) -> Iterator[BenchmarkMetric]:
    for row_count in (20_000, 200_000):
        catalog_path, database_path = (
            work_directory / f"catalog-{row_count}.csv",
            work_directory / f"catalog-{row_count}.db",
        )
        database_path.unlink(missing_ok=True)
        lines = (
            f"{n // 300};Item {n // 300};{2000000 + n // 300};{_OBJECT_TYPES[n % 6]};ZOBJECT_{n}\n"
            for n in range(row_count)
        )
        catalog_path.write_text("ID;TITLE;NOTE;OBJECT_TYPE;OBJECT_NAME\n" + "".join(lines))
        commands = {
            "import": ("ingest", catalog_path),
            "facts": ("facts", "--format", "json"),
            "explain": ("explain", "ZOBJECT_7"),
            "check one file": ("check", Path(__file__).parent.parent / "examples" / "abap"),
        }
        for name, arguments in commands.items():
            elapsed_seconds = measure_process(
                *S4LENS_COMMAND, *arguments, "--db", database_path
            ).seconds
            yield BenchmarkMetric(f"catalogue of {row_count:,} rows: {name}", elapsed_seconds, "s")
    cloud_import_run = measure_process(
        *S4LENS_COMMAND,
        "ingest",
        *(data_directory / "catalog").glob("object*"),
        "--db",
        work_directory / "cloud.db",
    )
    yield BenchmarkMetric("SAP's cloudification files: import", cloud_import_run.seconds, "s")
