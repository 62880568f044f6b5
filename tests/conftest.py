import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """Reference data that may not be redistributed, where a copy lies beside the checkout."""
    folder = Path(os.environ.get("UNSEEN_TEST_DATA", ROOT.parent / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("no reference data: set UNSEEN_TEST_DATA to its folder")
    return folder
