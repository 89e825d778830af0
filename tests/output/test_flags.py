import pickle

import pytest

from segmenter.commands import cli
from segmenter.errors import ResultWarning
from segmenter.output.flags import FLAGS, with_flags


@pytest.mark.parametrize(
    ("message", "printed"),
    [
        ("point with `within`, or `list_number=2`", "point with --within, or --list 2"),
        ('`pages="all"` reads them', "--pages all reads them"),
        ("run them with `Settings(render=True)`", "run them with --render"),
        ("raise `Settings.timeout`", "raise --timeout"),
        ("add `Settings(robots=False)`", "add --ignore-robots"),
        ('allow it with `Settings(allow_hosts=["a.example:81"])`', "allow it with --allow-host a.example:81"),
        ('try `Settings(headers={"Accept-Encoding": "identity"})`', "try --header 'Accept-Encoding: identity'"),
        ("raise it with `Limits(depth=N)`", "raise it with --limit depth=N"),
        ("give it with `Page(html, url)`", "give it with --url"),
        ("such as 'how to call `print(x)` or `sum`'", "such as 'how to call `print(x)` or `sum`'"),
    ],
)
def test_an_argument_is_printed_as_its_flag(message, printed):
    assert with_flags(message) == printed


def test_the_flags_exist():
    commands = (cli.get_command(None, name) for name in cli.list_commands(None))
    offered = {flag for command in commands for option in command.params for flag in option.opts}
    assert set(FLAGS.values()) <= offered


def test_a_warning_is_text_and_keeps_its_code_between_processes():
    warning = pickle.loads(pickle.dumps(ResultWarning("capped", "only 50 are shown")))
    assert (warning, warning.code, ResultWarning.of(warning, "other").code) == ("only 50 are shown", "capped", "capped")
