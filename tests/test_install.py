import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_a_wheel_holds_one_package_that_finds_its_templates(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.split("/")[0] for name in wheel.namelist() if "dist-info" not in name} == {"unseen"}
        wheel.extractall(tmp_path)
    example = "unseen/static/examples/naegleria_aerobic.tsv"
    # The working folder comes first on the path, so this is the wheel's copy.
    subprocess.run([sys.executable, "-m", "unseen", "analyze", example, "--html", "a.html"], cwd=tmp_path, check=True)
    assert "473 categories" in (tmp_path / "a.html").read_text()
    where = [sys.executable, "-c", "from unseen.report.assets import TEMPLATES; print(TEMPLATES)"]
    assert subprocess.check_output(where, cwd=tmp_path, text=True).strip() == str(tmp_path / "unseen" / "templates")
