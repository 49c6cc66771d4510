"""Conversion of paths to a relative form that reveals no directory of this machine."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from hashlib import blake2b
from pathlib import Path, PureWindowsPath

from s4lens.projects import find_git_root

_WINDOWS_DIRECTORY_PATTERN = re.compile(
    r"""(?<![\w\\])(?:[A-Za-z]:[\\/]+|\\{2,}(?=[\w?.]))(?:[^\\/:*"<>|\n]+[\\/]+(?=\S))*"""
)
# Unlike an ABAP name such as /ACME/TOP, a path has lower case, and a suffix or a third component.
_POSIX_PATH_PATTERN = re.compile(r"(?<![\w./:~>*-])/(?=[^/\s]*[a-z])[^/\s]+/(?=.*/|\S+\.\w)")
_MASKED_NAME_PATTERN = re.compile(r"\.\.|~[0-9a-f]{8}")


def shorten_paths(paths: Iterable[str]) -> dict[str, str]:
    """Map each of the local `paths` to a relative POSIX path that distinguishes its file.

    Paths are relative to the working directory's git root, or else to the working directory. A file
    outside that root is relative to its own git root, else to a common parent directory, with
    further parent directories included if the result would be ambiguous.
    """
    root, find_root = _get_report_root(), cache(find_git_root)
    absolute_paths = {path: Path(os.path.abspath(path)) for path in dict.fromkeys(paths)}
    base_directories: dict[Path, Path] = {}
    external_files_by_prefix = defaultdict(list)
    for file in absolute_paths.values():
        if file.is_relative_to(root):
            base_directories[file] = root
        elif linked_root := next((path for path in file.parents if path.resolve() == root), None):
            base_directories[file] = linked_root
        elif git_root := find_root(file.parent):
            base_directories[file] = git_root
        else:
            external_files_by_prefix[file.parts[:3]].append(file)
    for group in external_files_by_prefix.values():
        base_directories |= dict.fromkeys(
            group, Path(os.path.commonpath([file.parent for file in group]))
        )
    while True:
        relative_paths = {
            file: file.relative_to(base).as_posix() for file, base in base_directories.items()
        }
        path_counts = Counter(relative_paths.values())
        ambiguous_bases = {
            base_directories[file]
            for file, relative_path in relative_paths.items()
            if path_counts[relative_path] > 1
        }
        parents_by_base = {
            base: base.parent for base in ambiguous_bases - {root} if base != base.parent
        }
        if not parents_by_base:
            return {path: relative_paths[file] for path, file in absolute_paths.items()}
        base_directories = {
            file: parents_by_base.get(base, base) for file, base in base_directories.items()
        }


def shorten_source(source: str) -> str:
    """Return the document path `source`, from any operating system, without an absolute prefix.

    An absolute path under the git root, or else the working directory, becomes relative to it. Any
    other absolute path, or one that starts with `..`, is reduced to its file name.
    """
    windows_path = PureWindowsPath(source)  # parses both separators
    if not (windows_path.root or windows_path.parts[:1] == ("..",)):
        return source
    root = _get_report_root()
    if root != root.parent and Path(source).is_relative_to(root):
        return Path(source).relative_to(root).as_posix()
    return windows_path.name


def shorten_paths_in_text(text: str) -> str:
    """Remove the directories of the absolute paths in `text`, such as an error message."""
    text = _WINDOWS_DIRECTORY_PATTERN.sub("", text)
    offset = 0
    while match := _POSIX_PATH_PATTERN.search(text, offset):
        # Only the file system shows where a path with spaces ends.
        start, end = match.start(), match.start() + 1
        while (separator_index := text.find("/", end)) > 0 and (
            os.path.isdir(text[start:separator_index]) or " " not in text[end:separator_index]
        ):
            end = separator_index + 1
        text, offset = text[:start] + text[end:], start + 1
    return text


def mask_external_path(path: str, *, is_directory: bool = False) -> str:
    """Hash each directory name in the POSIX `path` if `path` is absolute or starts with `../`.

    The result is relative and stable, and masking it again does not change it. The last component
    is kept unless `is_directory` is true.
    """
    is_absolute = bool(PureWindowsPath(path).root)
    if not (is_absolute or path.startswith("../")):
        return path
    names = [".."] * is_absolute + [name for name in path.split("/") if name]
    directory_count = len(names) if is_directory else len(names) - 1
    return "/".join([*map(_mask_name, names[:directory_count]), *names[directory_count:]])


def _mask_name(name: str) -> str:
    if _MASKED_NAME_PATTERN.fullmatch(name):
        return name
    return f"~{blake2b(os.fsencode(name), digest_size=4).hexdigest()}"


def _get_report_root() -> Path:
    return find_git_root(Path.cwd()) or Path.cwd()
