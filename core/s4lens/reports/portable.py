"""Removal of absolute paths from results before they are written to a shareable report."""

from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import Any

from s4lens.domain.findings import Finding
from s4lens.domain.verdicts import Evidence
from s4lens.files.portable_paths import shorten_paths_in_text, shorten_source


def remove_absolute_paths[Result](result: Result) -> Result:
    """Return `result` without absolute paths in its citations, messages and reasons.

    `result` is a `Review`, `Impact`, `AtcExport` or None. The `path` of a finding or skipped entry
    is unchanged: it is the key of `resolve_repository_paths` and `Impact.short_paths`.
    """
    converted_result: Result = _PathRemover().convert_value(result)
    return converted_result


class _PathRemover:
    """Copies a result recursively with shortened paths, sharing unchanged tuples and lists."""

    def __init__(self) -> None:
        self._shorten_source = cache(shorten_source)
        self._shorten_text = cache(shorten_paths_in_text)
        self._convert_evidence = cache(self._shorten_evidence)

    def convert_value(self, value: Any) -> Any:
        if isinstance(value, Evidence):
            return self._convert_evidence(value)
        if isinstance(value, dict):
            return dict(zip(value, self.convert_value(list(value.values())), strict=True))
        if isinstance(value, tuple | list):
            items = [item if type(item) is str else self.convert_value(item) for item in value]
            if all(new is old for new, old in zip(items, value, strict=True)):
                return value
            return getattr(value, "_make", type(value))(items)
        return self._convert_dataclass(value) if is_dataclass(value) else value

    def _convert_dataclass(self, value: Any) -> Any:
        changes = {}
        dataclass_type: Any = type(value)
        for name in _list_field_names(dataclass_type):
            old_value = getattr(value, name)
            if not old_value or isinstance(old_value, int):
                continue
            if not isinstance(old_value, str):
                if (new_value := self.convert_value(old_value)) is not old_value:
                    changes[name] = new_value
            elif name == "reason" and (text := self._shorten_text(old_value)) != old_value:
                changes[name] = text
        if isinstance(value, Finding) and changes:
            changes["message"] = self._shorten_message(value)
        return replace(value, **changes) if changes else value

    def _shorten_message(self, finding: Finding) -> str:
        message = finding.message
        for evidence in finding.evidence:
            message = message.replace(evidence.source, self._shorten_source(evidence.source))
        return message

    def _shorten_evidence(self, evidence: Evidence) -> Evidence:
        source = self._shorten_source(evidence.source)
        if source == evidence.source:
            return evidence
        return replace(
            evidence, source=source, title=evidence.title.replace(evidence.source, source)
        )


@cache
def _list_field_names(dataclass_type: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(dataclass_type) if field.init)
