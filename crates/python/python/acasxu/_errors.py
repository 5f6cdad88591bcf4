"""The exceptions and the warning of this package."""

import sys
import warnings
from collections.abc import Iterable
from pathlib import Path


class Error(Exception):
    """A failure, with its place and its fix where they are known.

    A violated property is a verdict, never an error.
    """

    message: str
    fix: str | None
    file: str | None
    line: int | None
    key: str | None

    def __init__(
        self,
        message: str,
        fix: str | None = None,
        file: str | None = None,
        line: int | None = None,
        key: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message, self.fix, self.file, self.line, self.key = message, fix, file, line, key

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        text = f"{place}: {self.message}" if place else self.message
        return explained(f"{text}\n  fix: {self.fix}" if self.fix else text)


class InvalidError(Error, ValueError):
    """An argument, a setting or the content of a file is wrong."""


class DamagedError(InvalidError):
    """A model is cut short, or its parts do not fit each other."""


class UnsupportedError(InvalidError):
    """The request is sound, but not possible for this model or format."""


class TooLargeError(InvalidError):
    """An input is larger than a stated limit."""


class FileError(Error, OSError):
    """A file cannot be read, written or downloaded."""


class BudgetError(Error, TimeoutError):
    """The time or the nodes ran out before work that has no partial answer was done."""


class AssumptionWarning(UserWarning):
    """Something was assumed that could change an answer."""


def explained(text: str) -> str:
    """Messages are shared with the command line, and so may name its flags."""
    return f"{text}\n  in Python, write --a-flag as the keyword a_flag=" if "--" in text else text


def warn(notes: Iterable[str]) -> None:
    """Raises each note as a warning, at the line that called this package."""
    texts = list(notes)
    if not texts:
        return
    package, frame, level = str(Path(__file__).parent), sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    for note in texts:
        warnings.warn(explained(note), AssumptionWarning, stacklevel=level)
