import pytest

from unseen.analysis.rounding import singular


@pytest.mark.parametrize(
    ("plural", "expected"),
    [
        ("OTUs", "OTU"),
        ("new categories", "new category"),
        ("crashes", "crash"),
        ("boxes", "box"),
        ("movies", "movie"),
        ("viruses", "virus"),
        ("time series", "time series"),
        ("grass", "grass"),
    ],
)
def test_singular(plural, expected):
    assert singular(plural) == expected
