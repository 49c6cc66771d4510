"""Detects s4lens-lite, which has the same code as s4lens but none of its large dependencies."""

from functools import cache
from importlib.util import find_spec

from s4lens.errors import InstallationError

_FULL_INSTALL_MODULES = ("docling", "numpy", "onnxruntime", "openai", "spacy", "sqlite_utils")


def require_full_install(operation: str) -> None:
    """Raise `InstallationError`, naming `operation`, if a large dependency is not installed."""
    if missing_modules := _find_missing_modules():
        raise InstallationError(
            f"`{operation}` needs the full s4lens install. This one, like s4lens-lite, lacks "
            f"{', '.join(missing_modules)}. In a clone of s4lens, run `pip install .` in a new "
            "Python 3.14 environment."
        )


@cache
def _find_missing_modules() -> tuple[str, ...]:
    return tuple(name for name in _FULL_INSTALL_MODULES if find_spec(name) is None)
