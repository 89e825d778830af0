"""An engine's import does not count against `solver_seconds`."""

import subprocess
import sys

import pytest

# In a fresh process, where the clock jumps by an hour at each import of an engine's module.
SCRIPT = """
import sys, time

class SlowImports:
    hours = 0

    def find_spec(self, name, path=None, target=None):
        self.hours += name.partition(".")[0] in ("ortools", "hmmlearn", "sklearn", "pomegranate", "torch")

slow, clock = SlowImports(), time.monotonic
sys.meta_path.insert(0, slow)
time.monotonic = lambda: clock() + 3600 * slow.hours
sys.path.insert(0, sys.argv[1])
from lerman_sites import MemorySite, detail_pages, people, table

rows = people(8)
before = slow.hours
found = MemorySite(table(rows), detail_pages(rows)).solve(sys.argv[2], hmm_engine=sys.argv[3])
print(slow.hours > before, found.diagnostics.finished, len(found.spans))
"""


@pytest.mark.parametrize(
    ("method", "engine"),
    [("csp", "hmmlearn"), ("hmm", "hmmlearn"), pytest.param("hmm", "pomegranate", marks=pytest.mark.full)],
)
def test_a_slow_import_takes_none_of_the_solvers_time(method, engine, request):
    arguments = [sys.executable, "-c", SCRIPT, str(request.path.parents[2]), method, engine]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["True", "True", "8"]
