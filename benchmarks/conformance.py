"""Run schemathesis against our own OpenAPI document: no 500, and no reply outside the schema.

python -m benchmarks.conformance [--examples 300] [--seed 0]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.service.servers import ANALYSES, Server

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)


def conform(server, folder, *flags):
    """Schemathesis's run. It is given a real id and key, without which it would meet little but 404."""
    real = server.client.post(ANALYSES, json={"counts": [40, 25, 9, 4, 3, 2, 2, 1, 1, 1], "realizations": 5}).json()
    (Path(folder) / "schemathesis.toml").write_text(
        f"""
        [[operations]]
        include-operation-id = ["read", "rerun", "plan", "result_json", "csv_archive", "table_csv", "figures"]
        parameters = {{ "path.id" = "{real["id"]}", "header.X-Delete-Key" = "{real["delete_key"]}" }}
        """
    )
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", "--checks", CHECKS]
    command += ["--request-timeout", "600", "--suppress-health-check", "all", "--max-redirects", "0", *flags]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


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
