import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# Reference data that may not be redistributed. The tests that read it are extra checks.
SHARED = Path(os.environ.get("UNSEEN_TEST_DATA", ROOT.parent / "shared"))

# Tests run side by side, so threads inside one would only compete with the others.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def shared():
    return SHARED


def pytest_collection_modifyitems(config, items):
    if not (SHARED / "data").is_dir():
        config.hook.pytest_deselected(items=[item for item in items if "shared" in item.fixturenames])
        items[:] = [item for item in items if "shared" not in item.fixturenames]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("UNSEEN_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"No test may be skipped here: {report.longrepr}"
    return report
