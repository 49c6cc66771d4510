"""Atomic file replacement, so that a crash or a full disk leaves the original file intact."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replace_atomically(path: Path, *, should_follow_link: bool = True) -> Iterator[Path]:
    """Yield a temporary path to write to, and rename it to `path` if the block succeeds.

    The new file keeps the mode of the replaced file and, if permitted, its owner. If `path` is a
    symbolic link, its target is replaced, or the link itself if `should_follow_link` is false. Any
    `OSError` is re-raised with `path` as its file name.
    """
    target_path = path.resolve() if should_follow_link else path.absolute()
    temporary_path = target_path.with_name(f".s4lens-{os.urandom(6).hex()}.tmp")
    try:
        temporary_path.touch(exist_ok=False)
        if target_path.exists() and not target_path.is_symlink():
            _copy_owner_and_mode(target_path, temporary_path)
        yield temporary_path
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        os.replace(temporary_path, target_path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def _copy_owner_and_mode(original_path: Path, temporary_path: Path) -> None:
    if hasattr(os, "chown"):
        stat_result = original_path.stat()
        with suppress(PermissionError):
            os.chown(temporary_path, stat_result.st_uid, stat_result.st_gid)
    shutil.copymode(original_path, temporary_path)
