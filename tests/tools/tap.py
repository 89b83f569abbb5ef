"""Runs a module's unittest cases and prints the results as TAP."""
import sys
import unittest
from typing import Iterator


def cases(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for item in suite:
        if isinstance(item, unittest.TestSuite):
            yield from cases(item)
        else:
            yield item


def main() -> None:
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{word}*" for word in sys.argv[1:]] or None
    found = list(cases(loader.loadTestsFromModule(sys.modules["__main__"])))
    print(f"1..{len(found)}")
    passed = True
    for number, case in enumerate(found, 1):
        result = unittest.TestResult()
        case.run(result)
        for part, trace in result.failures + result.errors:
            print("\n".join(f"# {line}" for line in f"{part}\n{trace}".splitlines()))
        verdict = "ok" if result.wasSuccessful() else "not ok"
        skip = f" # SKIP {result.skipped[0][1]}" if result.skipped else ""
        print(f"{verdict} {number} {case.id().removeprefix('__main__.')}{skip}", flush=True)
        passed = passed and result.wasSuccessful()
    sys.exit(0 if passed else 1)
