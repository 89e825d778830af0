"""Print docs/cli.md from the commands' own help. `make docs` runs it, and a test keeps the two equal."""

import click

from segmenter.commands import cli

HEAD = """# The command line

`make docs` writes this page from the commands' help.

Data goes to stdout; progress and warnings go to stderr. An error is one line, and `--verbose` adds its traceback.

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


def reference() -> str:
    root = click.Context(cli, info_name="segmenter", terminal_width=110, **cli.context_settings)
    sections = [HEAD]
    for name in cli.list_commands(root):
        command = cli.get_command(root, name)
        assert command is not None
        sections.append(f"## {name}\n\n```text\n{command.get_help(click.Context(command, root, name))}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    print(reference(), end="")
