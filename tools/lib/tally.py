"""Prints a line for each test case in a meson test log: passed, failed or skipped, and its name."""
import json
import re
import sys
from typing import Any, Iterator

TAP_LINE = re.compile(r"^(ok|not ok)\b *\d* *(?:- )?(.*)$", re.MULTILINE)
DIRECTIVE = re.compile(r"(?:^|\s)# *(SKIP|TODO)", re.IGNORECASE)


def outcomes(program: dict[str, Any]) -> Iterator[tuple[str, str]]:
    name, result = program["name"], program["result"]
    seen = set()
    for verdict, case in TAP_LINE.findall(program.get("stdout", "")):
        outcome = "passed" if verdict == "ok" else "failed"
        directive = DIRECTIVE.search(case)
        if directive and (verdict == "ok" or directive[1].upper() == "TODO"):
            outcome = "skipped"
        seen.add(outcome)
        yield outcome, f"{name}: {case}"
    # A crash or a timeout prints no "not ok", and a program that is not TAP prints nothing.
    if result not in ("OK", "SKIP", "EXPECTEDFAIL"):
        if "failed" not in seen:
            yield "failed", f"{name}: {result}"
    elif not seen:
        yield "skipped" if result == "SKIP" else "passed", name


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as log:
        for line in log:
            for outcome, name in outcomes(json.loads(line)):
                print(outcome, name)


if __name__ == "__main__":
    main()
