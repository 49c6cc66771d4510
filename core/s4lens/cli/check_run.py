"""Execution of `s4lens check`: review, fixes, output and exit status."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import click

from s4lens.assistant import Assistant
from s4lens.cli.output import EXIT_FINDINGS
from s4lens.cli.review_options import STDIN, add_database_warning, report_input_problems
from s4lens.domain.findings import Review, Severity
from s4lens.errors import EXIT_BAD_INPUT
from s4lens.files.output import open_output
from s4lens.reports import messages
from s4lens.reports.console import print_warning
from s4lens.reports.messages import format_count
from s4lens.reports.omissions import iter_omission_lines
from s4lens.reports.serialization import sanitize_text
from s4lens.settings import Settings


@dataclass(frozen=True)
class CheckOptions:
    """The parsed command-line options of `s4lens check`."""

    paths: tuple[str, ...]
    hints: bool
    show_skipped: bool
    output_format: str
    output: Path | None
    base: str | None
    write_baseline: bool
    no_baseline: bool
    fix: bool
    unsafe_fixes: bool
    preview: bool
    stdin_filename: str | None


class CheckRun:
    """One invocation of `s4lens check`."""

    def __init__(self, assistant: Assistant, options: CheckOptions) -> None:
        self._assistant = assistant
        self._options = options
        self._fail_on = "never" if options.write_baseline else assistant.settings.fail_on
        self._check_kwargs = {
            "hints": options.hints or self._fail_on == Severity.HINT,
            "baseline": not options.no_baseline,
        }
        self._is_terminal = options.output is None and sys.stdout.isatty()

    def execute(self) -> int:
        """Run the check or write the baseline, print the result, and return the exit status."""
        options = self._options
        if options.output:
            is_source = STDIN in options.paths and options.fix and not options.preview
            self._assistant.validate_output(options.output, is_source=is_source)
        if options.write_baseline:
            review = self._write_baseline()
        else:
            self._warn_if_baseline_missing()
            review = self._check_stdin() if STDIN in options.paths else self._check_files()
        if not self._is_summary_printed():
            self._print_caveats(review)
        report_input_problems(review, options.paths)
        if not review.is_successful:
            return EXIT_BAD_INPUT
        severities = {finding.severity for finding in review.findings}
        should_fail = self._fail_on != "never" and any(
            severity.is_at_least(Severity(self._fail_on)) for severity in severities
        )
        return EXIT_FINDINGS if should_fail else 0

    def _is_summary_printed(self) -> bool:
        """Return whether stdout receives a report that includes the summary line."""
        options = self._options
        prints_source = options.preview or (options.fix and STDIN in options.paths)
        return not (
            options.write_baseline
            or prints_source
            or options.output
            or options.output_format == "gitlab"
        )

    def _print_caveats(self, review: Review) -> None:
        """Print the omissions and warnings of `review` to stderr."""
        review = add_database_warning(review, self._assistant)
        if caveats := messages.format_caveats(review):
            show_all = self._options.show_skipped
            lines = iter_omission_lines(review, show_all=True) if show_all else ()
            listing_hint = "" if show_all else messages.format_listing_hint(review)
            for line in (*lines, f"{caveats} {listing_hint}".rstrip()):
                click.echo(sanitize_text(line), err=True)

    def _warn_if_baseline_missing(self) -> None:
        baseline_path = self._assistant.settings.baseline
        if (
            baseline_path != self._assistant.settings.root / Settings.baseline
            and not baseline_path.exists()
        ):
            print_warning(
                f"The baseline {baseline_path} does not exist. --write-baseline creates it."
            )

    def _write_baseline(self) -> Review:
        review = self._assistant.write_baseline(*self._options.paths)
        count_text = format_count(len(review.findings), "finding")
        click.echo(f"Accepted {count_text} in {self._assistant.settings.baseline}.", err=True)
        return review

    def _check_files(self) -> Review:
        review = self._run_review()
        if self._options.preview:
            self._apply_fixes(review)
            return review
        if self._options.fix and self._apply_fixes(review):
            review = self._run_review()
        self._print_findings(review)
        return review

    def _run_review(self) -> Review:
        if base := self._options.base:
            return self._assistant.check_changes(base, *self._options.paths, **self._check_kwargs)
        return self._assistant.check(*self._options.paths, **self._check_kwargs)

    def _apply_fixes(self, review: Review) -> int:
        """Apply or preview the fixes of `review`, and return the number of fixed findings."""
        is_preview = self._options.preview
        file_results = self._assistant.fix(
            review, unsafe=self._options.unsafe_fixes, write=not is_preview
        )
        fixed_files = [file_result for file_result in file_results if file_result.fixes]
        if is_preview:
            self._print_patch(
                (file_result.path, file_result.before, file_result.after)
                for file_result in fixed_files
            )
        for file_result in file_results:
            if file_result.refusal:
                print_warning(f"{file_result.path} was not modified. {file_result.refusal}")
        fix_count = sum(file_result.fixes for file_result in fixed_files)
        count_text = (
            f"{format_count(fix_count, 'finding')} in {format_count(len(fixed_files), 'file')}"
        )
        click.echo(f"{'Would fix' if is_preview else 'Fixed'} {count_text}.", err=True)
        return fix_count

    def _check_stdin(self) -> Review:
        """Check stdin and print the findings, the diff (--preview) or the fixed source (--fix).

        Return the review, which describes the fixed source if that was printed.
        """
        from s4lens.files.encoding import decode_bytes

        options, assistant = self._options, self._assistant
        decoded_source, display_name = (
            decode_bytes(sys.stdin.buffer.read()),
            options.stdin_filename or STDIN,
        )
        # Include resolution requires an absolute path.
        path = os.path.abspath(display_name) if options.stdin_filename else display_name
        review = self._check_text(decoded_source.text, path)
        if not (options.fix or options.preview):
            self._print_findings(_replace_paths(review, display_name))
            return review
        fixed_text = assistant.fix_source(
            decoded_source.text, path, unsafe=options.unsafe_fixes, review=review
        )
        if options.preview:
            self._print_patch([(display_name, decoded_source.text, fixed_text)])
            return review
        self._write_bytes([decoded_source.encode(fixed_text)])
        return self._check_text(fixed_text, path)

    def _check_text(self, text: str, path: str) -> Review:
        review = self._assistant.check_source(text, path, **self._check_kwargs)
        is_empty_input = path == STDIN and not text.strip()
        return replace(review, has_source=False, files=0) if is_empty_input else review

    def _print_patch(self, changes: Iterable[tuple[str, str, str]]) -> None:
        from s4lens.reports import patch

        self._write_text(patch.render_diff(changes, is_terminal=self._is_terminal))

    def _print_findings(self, review: Review) -> None:
        self._write_text(self._render_review(add_database_warning(review, self._assistant)))

    def _render_review(self, review: Review) -> Iterable[str]:
        output_format, show_skipped = self._options.output_format, self._options.show_skipped
        match output_format:
            case "json":
                from s4lens.reports import json

                return json.render_review(review)
            case "gitlab":
                from s4lens.reports import gitlab

                return gitlab.render_review(review)
            case "github":
                from s4lens.reports import github

                return github.render_review(review, show_skipped=show_skipped)
            case "markdown":
                from s4lens.reports import markdown

                return markdown.render_review(review, show_skipped=show_skipped)
            case "sarif":
                from s4lens.reports import sarif

                return sarif.render_review(review, print_warning, show_skipped=show_skipped)
        from s4lens.reports import text

        return text.render_review(
            review,
            use_color=self._is_terminal,
            is_concise=output_format == "concise",
            show_skipped=show_skipped,
        )

    def _write_text(self, parts: Iterable[str]) -> None:
        if self._is_terminal:
            click.echo("".join(parts), nl=False)
        else:
            self._write_bytes(part.encode(errors="replace") for part in parts)

    def _write_bytes(self, parts: Iterable[bytes]) -> None:
        output_path = self._options.output
        with (
            open_output(output_path)
            if output_path and str(output_path) != "-"
            else click.open_file("-", "wb") as stream
        ):
            stream.writelines(parts)
            stream.flush()


def _replace_paths(review: Review, path: str) -> Review:
    return replace(
        review,
        findings=tuple(replace(finding, path=path) for finding in review.findings),
        skipped=tuple(replace(entry, path=path) for entry in review.skipped),
        suppressed=tuple(
            replace(entry, finding=replace(entry.finding, path=path)) for entry in review.suppressed
        ),
    )
