"""Owner-only permissions for a SQLite database and its `-wal` and `-shm` files."""

import logging
import os
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from s4lens.store.connections import get_wal_and_shm_paths

_OWNER_ONLY_MODE = stat.S_IRUSR | stat.S_IWUSR
_OWNER_RIGHTS_SID = "S-1-3-4"

log = logging.getLogger(__name__)


def create_private_file(path: Path) -> None:
    """Create `path` with mode 0600 unless it exists. SQLite copies the mode to its WAL files."""
    # O_EXCL: closing a descriptor of an existing database would release this process's locks.
    with suppress(FileExistsError):
        os.close(os.open(os.path.realpath(path), os.O_CREAT | os.O_EXCL, _OWNER_ONLY_MODE))


def restrict_database_files(path: Path) -> None:
    """Revoke other accounts' access to `path` and to its existing `-wal` and `-shm` files."""
    for file_path in filter(Path.exists, (path, *get_wal_and_shm_paths(path))):
        if sys.platform == "win32":
            restrict_windows_acl(file_path)
        else:
            with suppress(FileNotFoundError):  # SQLite deletes WAL files at the last close
                if (mode := file_path.stat().st_mode) & (stat.S_IRWXG | stat.S_IRWXO):
                    file_path.chmod(mode & _OWNER_ONLY_MODE)


def restrict_windows_acl(path: Path) -> None:
    """Replace the inherited ACL entries of `path` with full control for its owner.

    A failure is logged, not raised, because some file systems have no ACLs.
    """
    icacls = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "icacls.exe")
    arguments = ["/inheritance:r", "/grant:r", f"*{_OWNER_RIGHTS_SID}:F"]
    try:
        subprocess.run([icacls, path, *arguments], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        log.error("Cannot restrict %s to its owner: %s", path, error)
