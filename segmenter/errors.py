"""Failures. Each message is one line that names the cause and the way out."""


class SegmenterError(Exception):
    """The base of every failure that the library raises."""


class UsageError(SegmenterError, ValueError):
    """Change the call: an argument is wrong, or two do not go together."""


class InputError(SegmenterError):
    """Give another input: a page or a stored file is missing, damaged or of the wrong kind."""


class FetchError(SegmenterError):
    """Check the address or try later: a page could not be downloaded, or may not be."""


class LimitError(SegmenterError):
    """Raise the limit that the message names, or give a smaller input."""


class DriftError(SegmenterError):
    """Learn the site again: its pages no longer fit the site template."""


class MissingExtraError(SegmenterError):
    """Install the optional dependency that the message names."""

    @classmethod
    def of(cls, feature: str, extra: str) -> "MissingExtraError":
        return cls(f'{feature} needs the [{extra}] extra: run pip install ".[{extra}]" in a clone of list-segmenter')
