"""The library's messages name Python's arguments. On the command line they name the flags."""

from __future__ import annotations

import re

_SAME_NAME = """as_details browser columns concurrency cookies date_format delay details each encoding folds follow form
format hmm_engine linkage links literal login login_form method model narrow next pages post proxy render retries save
saved key refetch track tables template timeout types unique within"""
FLAGS = {name: f"--{name.replace('_', '-')}" for name in _SAME_NAME.split()} | {
    "allow_hosts": "--allow-host",
    "examples": "--example",
    "headers": "--header",
    "list_number": "--list",
}
_PHRASES = {"`Settings(robots=False)`": "--ignore-robots", "`Page(html, url)`": "--url"}
_ARGUMENT = re.compile(r"`(?:(?P<limit>Limits)[.(]|Settings[.(])?(?P<name>\w+)(?:=(?P<value>[^`]*?)|\([^`]*)?\)?`")


def with_flags(message: str) -> str:
    """The message with `pages="all"` as --pages all, and `Limits(depth=N)` as --limit depth=N."""
    return _ARGUMENT.sub(_flag, message)


def _flag(match: re.Match[str]) -> str:
    name, value = match["name"], re.sub(r'["\[\]{}]', "", match["value"] or "")
    if match["limit"]:
        return f"--limit {name}={value or 'N'}"
    if name not in FLAGS:
        return _PHRASES.get(match[0], match[0])
    if value in ("", "True"):
        return FLAGS[name]
    return f"{FLAGS[name]} {value!r}" if " " in value else f"{FLAGS[name]} {value}"
