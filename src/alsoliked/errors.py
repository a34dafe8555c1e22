"""The errors that a user can cause, and the one warning."""

import warnings
from collections.abc import Iterable


class Error(Exception):
    """Base of every error that bad input, options or files can cause."""


class DataError(Error, ValueError):
    """The data cannot be read, or can be read in more than one way."""


class OptionError(Error, ValueError):
    """An option or setting is unknown, out of range or does not suit the data."""


class UnknownIdError(Error, LookupError):
    """A user or item is not in the model."""


class FileError(Error):
    """A model file or event log is damaged, too new or in use, or a file cannot be written."""


class LimitError(Error):
    """The job is past a stated limit, or would not fit this machine."""


class Notice(UserWarning):
    """Something that went through, but may not be what was meant. Commands print it."""


def warn_of(notices: Iterable[str]) -> None:
    """For a result that has no place for its notices."""
    for notice in notices:
        warnings.warn(notice, Notice, stacklevel=3)
