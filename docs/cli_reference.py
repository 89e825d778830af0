"""Print docs/cli.md from the commands' own help. `make docs` runs it, and a test keeps the two equal."""

import inspect
import textwrap

import click

from segmenter.commands import cli
from segmenter.commands.sections import option_helps

HEAD = """# The command line

Data goes to stdout; progress and warnings go to stderr. An error is one line, and `--verbose` adds its traceback.
`make docs` writes this page from the commands' help. It describes each flag once, under the first command that has it.

| Exit status | Meaning |
|--:|---|
| 0 | Done |
| 1 | Failed, as when the site shows a notice in place of the list. No output file was touched |
| 2 | Wrong usage |
| 3 | No list was found. No output file was touched |
| 4 | Rows were written, but some pages or jobs failed |
| 5 | With `--strict`: rows were written, but there is a warning |
| 130 | Interrupted. The rows read so far were written |
"""


def wrapped(text: str) -> str:
    return textwrap.fill(text, 120, break_on_hyphens=False)


def shared_flags(shared: list[str], own: list[str], of_extract: list[str]) -> str:
    """Whichever is shorter: the flags that a command shares, or those of extract that it lacks."""
    lacking = [flag for flag in of_extract if flag not in (*shared, *own)]
    if set(shared) <= set(of_extract) and len(lacking) < len(shared):
        return f"The flags of `extract` apply, except `{' '.join(lacking)}`."
    return f"These flags are as above: `{' '.join(shared)}`."


def reference() -> str:
    root = click.Context(cli, info_name="segmenter", terminal_width=110, **cli.context_settings)
    described: set[tuple[str, str]] = set()
    of_extract: list[str] = []
    parts = [HEAD]
    for name in cli.list_commands(root):
        command = cli.get_command(root, name)
        assert command is not None
        context = click.Context(command, root, name)
        about, _, example = inspect.cleandoc(command.help or "").partition("\b\n")
        about = " ".join(about.split())
        text = context.make_formatter()
        usage = " ".join([name, *command.collect_usage_pieces(context)[1:]])
        text.write(f"{example}\n")
        helps = option_helps(context)
        if name == "extract":
            command.format_options(context, text)
            of_extract = list(helps)
        else:
            own = {flag: record for flag, record in helps.items() if record not in described}
            about += " " + shared_flags([flag for flag in helps if flag not in own], list(own), of_extract)
            if own:
                with text.indentation():
                    text.write_dl(list(own.values()))
        described.update(helps.values())
        parts.append(f"## `{usage}`\n\n{wrapped(about)}\n\n```text\n{text.getvalue()}```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    print(reference(), end="")
