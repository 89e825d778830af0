"""The help of the commands that have many flags, in sections by job."""

from __future__ import annotations

import click

# The first section also gets each flag that none names.
SECTIONS = {
    "Common options": "--output --form --pages --details --example --method",
    "Correcting a guess": "--report --list --within --links --next --template",
    "The table": "--columns --types --tables --format --raw",
    "Many searches and sources": "--each --narrow --date-format --follow --as-details --unique",
    "Nightly runs": "--track --key --refetch --strict",
    "Scripts, JSON and files": "--render --browser --post --url --encoding",
    "Saving and logging in": "--save --saved --login --login-form --cookies --header",
    "Requests": "--delay --concurrency --timeout --retries --proxy --allow-host --ignore-robots",
    "Tuning": "--literal --model --hmm-engine --linkage --limit",
    "Messages": "--quiet --verbose --help",
}


def option_helps(context: click.Context) -> dict[str, tuple[str, str]]:
    """By long flag: the usage and the help of each option of the context's command."""
    return {
        max(param.opts, key=len): record
        for param in context.command.get_params(context)
        if isinstance(param, click.Option) and (record := param.get_help_record(context))
    }


class SectionedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        left = option_helps(ctx)
        found = {title: [left.pop(flag) for flag in flags.split() if flag in left] for title, flags in SECTIONS.items()}
        found[next(iter(SECTIONS))] += left.values()
        for title, records in found.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)
