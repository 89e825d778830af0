"""Failures and warnings. Each message is one line that names the cause and the way out.

A message names an argument as Python spells it, in backticks: `within`, `pages="all"`, `Settings.timeout`,
`Settings(render=True)`, `Limits(depth=N)`. The command line prints the flag in its place (see output/flags.py).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from segmenter.passwords import without_secrets


class ResultWarning(str):
    """A warning's text, with a `code` that stays the same when the wording changes. docs/python.md lists the codes."""

    code: str

    def __new__(cls, code: str, text: str) -> Self:
        warning = super().__new__(cls, without_secrets(text))
        warning.code = code
        return warning

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.code, str(self)

    @classmethod
    def of(cls, text: str, code: str) -> ResultWarning:
        """The warning itself, or plain text under the general `code` of the step that gave it."""
        return text if isinstance(text, ResultWarning) else cls(code, text)


class SegmenterError(Exception):
    """The base of every failure that the library raises. `url` is the page that it is about, if there is one."""

    def __init__(self, *args: object, url: str | None = None) -> None:
        super().__init__(*(without_secrets(part) if isinstance(part, str) else part for part in args))
        self.url = url and without_secrets(url)


class UsageError(SegmenterError, ValueError):
    """Change the call: an argument is wrong, or two do not go together."""


class ExampleError(UsageError):
    """Give another example: the page that teaches the layout does not have this one."""


class InputError(SegmenterError):
    """Give another input: a page or a stored file is missing, damaged or of the wrong kind."""


class FetchError(SegmenterError):
    """Check the address or try later: a page could not be downloaded, or may not be. `status` is HTTP's, if it came."""

    def __init__(self, *args: object, url: str | None = None, status: int | None = None) -> None:
        super().__init__(*args, url=url)
        self.status = status


class LoginError(FetchError):
    """Check the login's address and values. It is not tried again, since that may lock the account."""


class LimitError(SegmenterError):
    """Raise the field of `Limits` that `limit` names, which stands at `value`, or give a smaller input."""

    def __init__(self, *args: object, limit: str | None = None, value: float | None = None) -> None:
        super().__init__(*args)
        self.limit = limit
        self.value = value


class DriftError(SegmenterError):
    """Learn the site again: its pages no longer fit the site template."""


class MissingExtraError(SegmenterError):
    """Install the optional dependency that the message and `extra` name."""

    extra: str | None = None

    @classmethod
    def of(cls, feature: str, extra: str) -> MissingExtraError:
        error = cls(f'{feature} needs the [{extra}] extra: run pip install ".[{extra}]" in a clone of list-segmenter')
        error.extra = extra
        return error


class DoubtError(SegmenterError):
    """Read the `warnings`: the table may be wrong or incomplete. Only `raise_for_warnings` raises it."""

    def __init__(self, *args: object, warnings: Sequence[ResultWarning] = ()) -> None:
        super().__init__(*args)
        self.warnings = list(warnings)


def describe_fault(error: Exception) -> str:
    """The message of a failure, or of an exception that is none of ours and so a bug."""
    if isinstance(error, SegmenterError | OSError):
        return str(error)
    return f"a fault in list-segmenter ({type(error).__name__}: {error}); --verbose shows where"


def cause_of(error: BaseException) -> str:
    """For a message that names the file or the address itself: the system's words, without its number and path."""
    return str(getattr(error, "strerror", None) or error)
