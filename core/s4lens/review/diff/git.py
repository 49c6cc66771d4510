"""Git queries for the files and lines changed since a merge base."""

import os
import re
import subprocess
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from s4lens.errors import InputError

_RAW_DIFF_RECORD_PATTERN = re.compile(
    rb":\d+ \d+ (\w+) \w+ (?:[RC]\d+\0[^\0]+|[A-Z]\d*)\0([^\0]+)\0"
)
_DIFF_HEADER_PATTERN = re.compile(
    rb"^(?:\+\+\+ new/(\d+)|@@ -\S+ \+(\d+)(?:,(\d+))? @@.*)$", re.MULTILINE
)
_DIFF_ARGUMENTS = ("diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-relative")


class GitRepository:
    """A git working tree, accessed through the `git` command."""

    def __init__(self, root: Path) -> None:
        self._root = root

    @staticmethod
    def find_root(path: Path) -> Path:
        """Return the nearest directory at or above `path` that contains `.git`.

        Raise `InputError` if there is none.
        """
        real_path = path.resolve()
        for directory in (real_path, *real_path.parents):
            if os.path.exists(directory / ".git"):
                return directory
        raise InputError(f"--diff requires a git repository, but {path} is not inside one.")

    def list_changed_files(self, base_revision: str) -> dict[Path, str | None]:
        """Map each file changed since the merge base with `base_revision` to its old blob ID.

        Renames are followed. Added and untracked files map to None; deleted and git-ignored files
        are omitted. Raise `InputError` if there is no merge base or git fails.
        """
        options = ("--raw", "-z", "--no-abbrev", "--find-renames", "--diff-filter=d")
        records = _run_git(
            self._root, *_DIFF_ARGUMENTS, *options, self._find_merge_base(base_revision), "--"
        )
        untracked_output = _run_git(self._root, "ls-files", "--others", "--exclude-standard", "-z")
        blob_ids = dict.fromkeys(filter(None, untracked_output.split(b"\0")), b"")
        blob_ids.update(
            (name, blob_id) for blob_id, name in _RAW_DIFF_RECORD_PATTERN.findall(records)
        )
        return {
            self._root / os.fsdecode(name): blob_id.decode() if blob_id.strip(b"0") else None
            for name, blob_id in blob_ids.items()
        }

    def read_blobs(self, blob_ids: Sequence[str]) -> list[bytes]:
        """Return the content of each of `blob_ids`. Raise `InputError` if one is missing."""
        request = "".join(f"{blob_id}\n" for blob_id in blob_ids).encode()
        response = BytesIO(_run_git(self._root, "cat-file", "--batch", stdin=request))
        contents = []
        for blob_id in blob_ids:
            size_field = response.readline().split()[-1]
            if not size_field.isdigit():
                raise InputError(f"Git object {blob_id} is missing from {self._root}.")
            contents.append(response.read(int(size_field) + 1)[:-1])
        return contents

    def _find_merge_base(self, base_revision: str) -> str:
        """Return the commit ID of the merge base of `base_revision` and HEAD.

        `REV...HEAD` is read as `REV`. For HEAD in a repository without commits, return the empty
        tree, so that every file is new. Raise `InputError` if there is no merge base.
        """
        revision = (
            base_revision.removesuffix("HEAD").removesuffix("...")
            if "..." in base_revision
            else base_revision
        )
        if revision == "HEAD" and not self._has_commit():
            return _run_git(self._root, "hash-object", "-t", "tree", "--stdin").decode().strip()
        try:
            return _run_git(
                self._root, "merge-base", "--end-of-options", revision, "HEAD"
            ).decode()[:-1]
        except InputError as error:
            raise InputError(
                f"Cannot compare with {base_revision}: {error} Specify a branch, tag or commit "
                "that shares history with HEAD. In CI, fetch the full history first."
            ) from None

    def _has_commit(self) -> bool:
        return bool(
            _run_git(
                self._root, "rev-parse", "--quiet", "--verify", "HEAD", allowed_exit_codes=(0, 1)
            )
        )


def compute_hunks(text_pairs: Sequence[tuple[bytes, bytes]]) -> list[list[tuple[int, int]]]:
    """Return the hunks, as (first line, line count), for each (old, new) pair in `text_pairs`.

    Line numbers refer to the new text. A count of 0 means that lines were deleted after that line.
    """
    with TemporaryDirectory(prefix="s4lens-") as temporary_directory:
        for side_index, side_name in enumerate(("old", "new")):
            Path(temporary_directory, side_name).mkdir()
            for pair_index, pair in enumerate(text_pairs):
                Path(temporary_directory, side_name, str(pair_index)).write_bytes(pair[side_index])
        options = ("--no-index", "--text", "--no-prefix", "--no-renames", "--inter-hunk-context=0")
        patch = _run_git(
            Path(temporary_directory),
            *_DIFF_ARGUMENTS,
            *options,
            "-U0",
            "old",
            "new",
            allowed_exit_codes=(0, 1),
        )
    hunks_by_pair: list[list[tuple[int, int]]] = [[] for _ in text_pairs]
    current_hunks: list[tuple[int, int]] = []
    for file_index, first_line, line_count in _DIFF_HEADER_PATTERN.findall(patch):
        if file_index:
            current_hunks = hunks_by_pair[int(file_index)]
        else:
            current_hunks.append((int(first_line), int(line_count or 1)))
    return hunks_by_pair


def _run_git(
    directory: Path, *arguments: str, stdin: bytes = b"", allowed_exit_codes: Sequence[int] = (0,)
) -> bytes:
    try:
        result = subprocess.run(
            ("git", *arguments), cwd=directory, input=stdin, capture_output=True
        )
    except FileNotFoundError:
        raise InputError("--diff requires git, which is not on the PATH.") from None
    if result.returncode not in allowed_exit_codes:
        message = " ".join(result.stderr.decode(errors="replace").split()).removeprefix("fatal: ")
        raise InputError(f"git: {message.rstrip('.') or 'no common commit'}.")
    return result.stdout
