"""Run the benchmarks and print their metrics as one Markdown table."""

import argparse
import importlib
import pkgutil
import tempfile
from pathlib import Path

import benchmarks


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "data",
        type=Path,
        help="the directory with the Simplification List and the labeled data sets",
    )
    parser.add_argument("--abap", type=Path, help="a directory of ABAP repositories")
    parser.add_argument("--work", type=Path, help="a directory that keeps databases between runs")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="modules of benchmarks/ to run")
    options = parser.parse_args()
    module_names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    print("| Figure | s4lens | Baseline | Target |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary_directory:
        work_directory = (options.work or Path(temporary_directory)).absolute()
        work_directory.mkdir(parents=True, exist_ok=True)
        for name in options.only or [name for name in module_names if not name.startswith("_")]:
            run_benchmark = getattr(
                importlib.import_module(f"benchmarks.{name}"), "run_benchmark", None
            )
            for metric in (
                run_benchmark(options.data.absolute(), work_directory, options.abap)
                if run_benchmark
                else ()
            ):
                value, baseline = (
                    _format_value(number, metric.unit) for number in (metric.value, metric.baseline)
                )
                print(f"| {metric.name} | {value} | {baseline} | {metric.target} |", flush=True)


def _format_value(number: float | None, unit: str) -> str:
    if number is None:
        return ""
    return f"{number:,.0f} {unit}" if abs(number) >= 1000 else f"{number:.3g} {unit}"


if __name__ == "__main__":
    main()
