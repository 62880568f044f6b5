"""Lists the benchmarks, by what they measure. Run one as `python -m benchmarks.GROUP.NAME`."""

import ast
from pathlib import Path

GROUPS = {
    "forecasts": "Errors of the forecasts, and how often their intervals hold",
    "methods": "Agreement with other programs, and false alarms of tests",
    "speed": "Time, beside peers and through each interface",
    "server": "Limits, load and faults of a running server",
}

for group, measures in GROUPS.items():
    print(f"\n{measures}")
    for path in sorted((Path(__file__).parent / group).glob("*.py")):
        if "__main__" in (source := path.read_text()):
            print(f"  benchmarks.{group}.{path.stem}: {ast.get_docstring(ast.parse(source)).splitlines()[0]}")
