"""Exceptions with user-facing messages."""

EXIT_BAD_INPUT = 2  # the exit status of a program after an `S4LensError`


class S4LensError(Exception):
    """Base class of user-correctable errors. Front ends print the message without a traceback."""


class SettingsError(S4LensError):
    """A setting is unknown or has an invalid value."""


class InputError(S4LensError):
    """An argument or input, such as a file, name or question, is invalid or exceeds a limit."""


class DatabaseError(S4LensError):
    """A database or its cache cannot be used, as when it is locked, corrupt or read-only."""


class ModelError(S4LensError):
    """A model cannot be loaded, or its endpoint failed."""


class InstallationError(S4LensError):
    """The operation needs a dependency that is not installed."""
