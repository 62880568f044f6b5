"""The manual's tables and examples, held to the code."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from harness.servers import ANALYSES
from unseen.jobs.schema import MIGRATIONS
from unseen.settings import Settings

ROOT = Path(__file__).parents[2]
API = (ROOT / "docs/api.md").read_text()
HOSTING = (ROOT / "docs/hosting.md").read_text()


def test_every_setting_is_mentioned_and_the_tables_give_their_defaults():
    assert [name for name in Settings.model_fields if f"`{name}`" not in HOSTING] == []
    for name, default in re.findall(r"^\| `(\w+)` \| `(.*?)` \|", HOSTING, re.M):
        assert default == str(Settings.model_fields[name].default)


def test_every_route_is_mentioned(server):
    for path, operations in server.client.get("/openapi.json").json()["paths"].items():
        assert all(f"`{method.upper()} {path}`" in API for method in operations)


def test_the_httpx_example_runs(server, monkeypatch, capsys):
    (example,) = re.findall(r"```python\n(.*?)```", API, re.S)
    monkeypatch.chdir(ROOT)
    exec(example.replace("http://127.0.0.1:8000", server.url), {})
    seen, *forecast = map(float, re.findall(r"[\d.]+", capsys.readouterr().out))
    assert seen == 473
    assert forecast[1] < forecast[0] < forecast[2]


def test_the_backup_works_while_serving(server, tmp_path):
    done = server.client.post(ANALYSES, json={"counts": [3, 1], "parts": []}).json()
    (code,) = set(re.findall(r'python3? -c "(.*VACUUM INTO.*)"', HOSTING))
    (tmp_path / "unseen-data").symlink_to(server.data_dir)
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    with closing(sqlite3.connect(tmp_path / "backup.sqlite3")) as copy:
        assert copy.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        assert copy.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS),)
        assert copy.execute("SELECT result_bytes FROM analyses WHERE id = ?", [done["id"]]).fetchone()[0]
