"""Run schemathesis against our own OpenAPI document: no 500, and no reply outside the schema.

python -m benchmarks.server.conformance [--examples 300] [--seed 0]
"""

import argparse
import tempfile

from harness.clients import conform
from harness.servers import Server


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", default="300")
    parser.add_argument("--seed", default="0")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server(folder, workers=2) as server:
        run = conform(server, folder, "--max-examples", given.examples, "--seed", given.seed)
        # A fault inside a task becomes a note or a refusal, which only the log tells from an honest one.
        faults = server.log.count(" ERROR ")
        print(run.stdout, run.stderr, f"Faults in the server's log: {faults}", sep="\n")
        if faults:
            print(*(line for line in server.log.splitlines() if " INFO " not in line), sep="\n")
    raise SystemExit(run.returncode or bool(faults))


if __name__ == "__main__":
    main()
