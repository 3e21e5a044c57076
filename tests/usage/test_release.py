"""Nothing that a release promised has gone."""

import re

import pytest
from conftest import BUILD, TOP

RANGE = re.compile(r"(.*) takes from (\S+) to (\S+)")


def broken_promises(promised, facts):
    """A range may grow; every other fact must stand as it is."""
    ranges = {m[1]: (float(m[2]), float(m[3])) for m in map(RANGE.fullmatch, facts) if m}

    def holds(promise):
        old = RANGE.fullmatch(promise)
        if old and old[1] in ranges:
            return ranges[old[1]][0] <= float(old[2]) and float(old[3]) <= ranges[old[1]][1]
        return promise in facts

    return [promise for promise in promised if not holds(promise)]


@pytest.mark.parametrize("release", sorted((TOP / "tests/release").glob("*.txt")), ids=str)
def test_every_promise_of_a_release_holds(run, release):
    facts = run(TOP / "tests/release/describe.py", TOP, BUILD).stdout.splitlines()
    promised = [line for line in release.read_text().splitlines() if not line.startswith("#")]

    assert len(promised) > 500
    assert broken_promises(promised, set(facts)) == []


def test_a_lost_fact_or_a_narrower_range_is_noticed():
    promised = ["element a", "element b", "p takes from 0 to 9", "q takes from 0 to 9"]
    facts = {"element a", "p takes from -1 to 9", "q takes from 1 to 10"}

    assert broken_promises(promised, facts) == ["element b", "q takes from 0 to 9"]
