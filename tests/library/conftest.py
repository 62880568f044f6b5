import pytest

import unseen
from tests.library.inputs import plots, write_histograms


@pytest.fixture(scope="session")
def histograms(tmp_path_factory):
    return write_histograms(tmp_path_factory.mktemp("run"), 24)


@pytest.fixture(scope="session")
def run_of_libraries(histograms):
    return unseen.analyze(histograms, further=20_000, budget=100_000)


@pytest.fixture(scope="session")
def study():
    counts, metadata = plots()
    return unseen.analyze(counts, metadata=metadata, group_by="soil", further=500, at_least=[2], realizations=5)
