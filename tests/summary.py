"""Counts the single tests in Meson's log, and the outcomes that follow it on the command line."""

import json
import re
import sys
from pathlib import Path


def count(output: str, succeeded: bool) -> tuple[int, int]:
    """The tests that passed and failed in one program, by check's or pytest's closing line."""
    if found := re.findall(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)", output):
        failed = sum(int(failures) + int(errors) for _, failures, errors in found)
        passed = sum(int(checks) for checks, _, _ in found) - failed
    else:
        closing = output.strip().rpartition("\n")[2]
        passed = sum(map(int, re.findall(r"(\d+) passed", closing)))
        failed = sum(map(int, re.findall(r"(\d+) (?:failed|error|skipped)", closing)))
    return (max(passed, 1), failed) if succeeded else (passed, max(failed, 1))


def main(log: str, *outcomes: str) -> int:
    programs = [json.loads(line) for line in Path(log).read_text().splitlines()]
    counts = [count(program["stdout"], program["result"] == "OK") for program in programs]
    passed = sum(good for good, _ in counts) + outcomes.count("passed")
    failed = sum(bad for _, bad in counts) + outcomes.count("failed")
    output = "".join(program["stdout"] for program in programs)
    for line in sorted(set(re.findall(r"^Left out: .*", output, re.MULTILINE))):
        print(f"{line}. tests/slow/newer-stacks runs them.")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
