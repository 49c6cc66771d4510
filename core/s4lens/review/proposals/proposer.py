"""Migration proposals: safe rule fixes, plus one LLM draft for each remaining statement."""

import os
import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from s4lens.domain.findings import LINE_ENDING_PATTERN, Edit, Finding, Review
from s4lens.domain.ingestion import ProgressCallback
from s4lens.domain.proposals import Attempt, Proposal
from s4lens.errors import InputError
from s4lens.models.llm import (
    MAX_BATCH_ATTEMPTS,
    LanguageModel,
    Prompt,
    map_in_parallel,
    to_prompt_json,
)
from s4lens.models.llm_errors import InvalidResponseError
from s4lens.review.apply.files import fix_source, rewrite_file
from s4lens.review.apply.rewrite import RewriteResult, apply_edits
from s4lens.review.proposals import request, validation
from s4lens.review.reviewer import Reviewer
from s4lens.settings import Settings
from s4lens.verdicts.repository import VerdictRepository

_MAX_STATEMENTS = 100
_MAX_REQUESTS_PER_DRAFT = 2  # the retry includes the rejection reason


def propose_migration(
    reviewer: Reviewer,
    repository: VerdictRepository,
    settings: Settings,
    file: Path,
    *,
    should_write: bool = False,
    progress: ProgressCallback | None = None,
) -> Proposal:
    """Return a migration proposal for `file`, and save the result if `should_write`.

    `reviewer` checks the file and each draft, `repository` supplies the guides, and `settings`
    configures the LLM. `progress` is called after each draft. Raise `InputError` if `file` cannot
    be reviewed or rewritten, or needs more than `_MAX_STATEMENTS` drafts.
    """
    proposer = _Proposer(reviewer, repository, settings, file)
    review = reviewer.check_paths([file] if file.is_file() else [])
    if not review.files:
        reasons = [entry.reason for entry in review.skipped] or [
            "Invalid input file: no source, or excluded by the settings."
        ]
        raise InputError(f"{file}: {reasons[0]}")
    result = rewrite_file(
        str(file),
        lambda text: proposer.rewrite_text(text, progress),
        settings,
        should_write=should_write,
    )
    if result.refusal:
        raise InputError(f"{file} was not modified. {result.refusal}")
    remaining_findings, attempts = (
        proposer.check_text(result.after).findings,
        tuple(proposer.attempts),
    )
    return Proposal(
        str(file), result.before, result.after, review.findings, remaining_findings, attempts
    )


class _OriginalFile(NamedTuple):
    text: str
    uses: validation.UseCounts
    review: Review


class _Proposer:
    def __init__(
        self, reviewer: Reviewer, repository: VerdictRepository, settings: Settings, file: Path
    ):
        self._model = LanguageModel(settings, max_attempts=MAX_BATCH_ATTEMPTS)
        self._reviewer, self._repository, self._token_budget = (
            reviewer,
            repository,
            settings.llm_context_tokens,
        )
        # Resolving includes requires the absolute path.
        self._display_path, self._absolute_path = str(file), os.path.abspath(file)
        self._review_lock = threading.Lock()
        self.attempts: list[Attempt] = []

    def check_text(self, text: str, *, use_baseline: bool = True) -> Review:
        with self._review_lock:
            review = self._reviewer.check_source(
                text, self._absolute_path, use_baseline=use_baseline
            )
        return replace(
            review,
            findings=tuple(
                replace(finding, path=self._display_path) for finding in review.findings
            ),
        )

    def rewrite_text(self, text: str, progress: ProgressCallback | None) -> RewriteResult:
        pending_attempts, lines = (
            _plan_attempts(self.check_text(text).findings),
            LINE_ENDING_PATTERN.split(text),
        )
        if len(pending_attempts) > _MAX_STATEMENTS:
            raise InputError(
                f"{len(pending_attempts):,} statements need a draft, and the limit is "
                f"{_MAX_STATEMENTS}. Reduce their number with --ignore-rule."
            )
        requests = [
            (attempt, request.build_payload(attempt, lines, self._repository, self._token_budget))
            for attempt in pending_attempts
        ]
        use_counts = validation.count_uses(text, self._absolute_path)
        original_file = _OriginalFile(text, use_counts, self.check_text(text, use_baseline=False))
        for attempt in map_in_parallel(
            lambda pair: self._request_draft(original_file, *pair), requests
        ):
            self.attempts.append(attempt)
            if progress:
                progress("Drafting", len(self.attempts), len(pending_attempts))
        drafted_text = _apply_drafts(text, self.attempts)
        fixed_text = fix_source(
            self._reviewer, drafted_text, self._absolute_path, allow_unsafe=False
        )
        return RewriteResult(fixed_text, int(fixed_text != text))

    def _request_draft(
        self, original_file: _OriginalFile, attempt: Attempt, payload: dict[str, object] | None
    ) -> Attempt:
        if payload is None:
            return replace(
                attempt, refusal="These lines and their evidence exceed the token budget."
            )
        context, feedback = (
            f"{original_file.text}\n{to_prompt_json(payload)}".replace("\\n", " "),
            dict[str, object](),
        )
        for _ in range(_MAX_REQUESTS_PER_DRAFT):
            try:
                reply = self._model.complete(Prompt(request.INSTRUCTIONS, payload | feedback)).text
            except InvalidResponseError as error:
                return replace(attempt, refusal=str(error))
            if (code := request.extract_code(reply)) is None and request.REFUSAL_TOKEN in reply:
                return replace(attempt, refusal="The LLM found no way to fix only these lines.")
            drafted_attempt = replace(attempt, code=code)
            if not (
                rejection_reason := self._validate_draft(
                    original_file, drafted_attempt, str(payload["code"]), context
                )
            ):
                return drafted_attempt
            feedback = {"refused_reply": reply, "why_it_was_refused": rejection_reason}
        return replace(attempt, refusal=f"The draft was rejected. {rejection_reason}")

    def _validate_draft(
        self, original_file: _OriginalFile, attempt: Attempt, old_code: str, context: str
    ) -> str | None:
        if attempt.code is None:
            return "It is not one block of code."
        changed_text, findings = _apply_drafts(original_file.text, [attempt]), attempt.findings
        return (
            validation.validate_lines(old_code, attempt.code, self._absolute_path, context)
            or validation.validate_object_uses(
                original_file.uses, changed_text, self._absolute_path, findings, context
            )
            or validation.validate_review(
                original_file.review, self.check_text(changed_text, use_baseline=False), findings
            )
        )


def _plan_attempts(findings: Iterable[Finding]) -> list[Attempt]:
    """Return an `Attempt` per group of overlapping `findings` in which one lacks a safe fix."""
    attempts: list[Attempt] = []
    for finding in sorted(findings, key=lambda finding: finding.first_line):
        attempt = Attempt(finding.first_line, finding.last_line, (finding,))
        if attempts and finding.first_line <= attempts[-1].last_line:
            previous = attempts.pop()
            last_line = max(previous.last_line, finding.last_line)
            attempt = Attempt(previous.first_line, last_line, (*previous.findings, finding))
        attempts.append(attempt)
    return [
        attempt
        for attempt in attempts
        if not all(finding.fix and finding.fix.safe for finding in attempt.findings)
    ]


def _apply_drafts(text: str, attempts: Sequence[Attempt]) -> str:
    lines = LINE_ENDING_PATTERN.split(text)
    edits = (
        Edit(
            attempt.first_line,
            1,
            attempt.last_line,
            len(lines[attempt.last_line - 1]) + 1,
            attempt.code,
        )
        for attempt in attempts
        if attempt.code is not None
    )
    return apply_edits(text, edits)
