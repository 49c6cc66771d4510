"""Grouping of files into custom objects, and propagation of severities to their callers."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from s4lens.abap.files import parse_object_name
from s4lens.domain.findings import Review, Severity
from s4lens.domain.impact import CustomObject
from s4lens.domain.verdicts import Kind
from s4lens.review.impact.outline import FileOutline, ObjectKey

_SEVERITIES_DESCENDING = (Severity.ERROR, Severity.WARNING)


def build_custom_objects(
    outlines: Mapping[str, FileOutline], packages: Mapping[str, str], review: Review
) -> tuple[list[CustomObject], dict[str, int]]:
    """Group `outlines` into custom objects and propagate the severities in `review` to callers.

    Objects whose findings may be incomplete, and their callers, get `is_incomplete`. `outlines` and
    `packages` are keyed by file path. Return the objects and a map from each path to the index of
    its object.
    """
    indexes_by_key: dict[tuple[str, ObjectKey], int] = {}
    object_indexes = {
        path: indexes_by_key.setdefault((packages[path], outline.key), len(indexes_by_key))
        for path, outline in outlines.items()
    }
    calls = _resolve_calls(outlines, object_indexes, packages)
    object_severities = {
        (object_indexes[finding.path], finding.severity) for finding in review.findings
    }
    objects = [
        CustomObject(
            name,
            kind,
            package,
            next(
                (
                    severity
                    for severity in _SEVERITIES_DESCENDING
                    if (index, severity) in object_severities
                ),
                None,
            ),
            tuple(sorted(calls[index] - {index})),
        )
        for (package, (kind, name)), index in indexes_by_key.items()
    ]
    for severity in _SEVERITIES_DESCENDING:
        _propagate_severity(objects, severity)
    incomplete_paths = _iter_incomplete_paths(outlines, review)
    _mark_incomplete(objects, {object_indexes[path] for path in incomplete_paths})
    return objects, object_indexes


def _iter_incomplete_paths(outlines: Mapping[str, FileOutline], review: Review) -> Iterator[str]:
    """Yield the paths in `outlines` whose findings in `review` may be incomplete.

    Such a file has skipped code or suppressed findings, calls an unread file, or belongs to the
    same object as an unread file.
    """
    paths = {entry.path for entry in review.skipped}
    paths.update(entry.finding.path for entry in review.suppressed)
    unread_prefixes = {_get_object_prefix(entry.path) for entry in review.unread_files}
    unread_names = {
        parse_object_name(os.path.basename(entry.path)) for entry in review.unread_files
    }
    known_keys = {
        key for outline in outlines.values() for key in (outline.key, *outline.definitions)
    }
    for path, outline in outlines.items():
        calls_unread_file = any(
            name in unread_names and kind is not Kind.VIEW
            for kind, name in outline.calls - known_keys
        )
        if path in paths or calls_unread_file or _get_object_prefix(path) in unread_prefixes:
            yield path


def _get_object_prefix(path: str) -> tuple[str, ...]:
    """Return the directory, object name and object type of `path`, shared by an object's files."""
    directory, file_name = os.path.split(path)
    return directory, *file_name.lower().split(".")[:2]


def _mark_incomplete(objects: list[CustomObject], indexes: set[int]) -> None:
    """Set `is_incomplete` on the `objects` at `indexes` and on their transitive callers."""
    callers, queue = _map_callers(objects), list(indexes)
    for index in queue:
        if not objects[index].is_incomplete:
            objects[index] = replace(objects[index], is_incomplete=True)
            queue += callers[index]


def _map_callers(objects: list[CustomObject]) -> Mapping[int, list[int]]:
    """Map the index of each of `objects` to the indexes of its callers."""
    callers = defaultdict(list)
    for index, caller in enumerate(objects):
        for callee_index in caller.calls:
            callers[callee_index].append(index)
    return callers


def _resolve_calls(
    outlines: Mapping[str, FileOutline],
    object_indexes: Mapping[str, int],
    packages: Mapping[str, str],
) -> Mapping[int, set[int]]:
    """Map each object index to its callees' indexes, preferring callees in the same package."""
    definitions: defaultdict[ObjectKey, dict[str, int]] = defaultdict(dict)
    for path, outline in outlines.items():
        for object_key in (outline.key, *outline.definitions):
            definitions[object_key].setdefault(packages[path], object_indexes[path])
    calls = defaultdict(set)
    for path, outline in outlines.items():
        for object_key in outline.calls:
            if indexes_by_package := definitions.get(object_key):
                calls[object_indexes[path]].add(
                    indexes_by_package.get(packages[path], next(iter(indexes_by_package.values())))
                )
    return calls


def _propagate_severity(objects: list[CustomObject], severity: Severity) -> None:
    """Set `inherited` and `through` on the transitive callers of `objects` with `severity`.

    Callers that are at least as severe, or already inherit a severity, are skipped. The search is
    breadth-first, so `through` follows a shortest path.
    """
    callers = _map_callers(objects)
    queue = [
        index for index, custom_object in enumerate(objects) if custom_object.severity is severity
    ]
    for callee_index in queue:
        for index in callers[callee_index]:
            caller = objects[index]
            if not (
                caller.inherited or (caller.severity and caller.severity.is_at_least(severity))
            ):
                objects[index] = replace(caller, inherited=severity, through=callee_index)
                queue.append(index)
