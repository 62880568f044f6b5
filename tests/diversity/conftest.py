import pytest

from unseen.stats.study import design


@pytest.fixture(autouse=True)
def fewer_permutations(request, monkeypatch):
    """Only the engine's own tests need precise p-values."""
    if "linear_model" not in request.module.__name__:
        monkeypatch.setattr(design, "PERMUTATIONS", 499)
