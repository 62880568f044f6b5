import pytest

from unseen.rounding import about, about_count, about_total, counted, percent, singular


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1243.7182, "1,240"),
        (0.04567, "0.0457"),
        (0, "0"),
        (100, "100"),
        (-85.04, "-85"),
        (999_600, "1 million"),
        (2.27e16, "2.3 × 10¹⁶"),
    ],
)
def test_numbers_keep_three_digits(value, text):
    assert about(value) == text


def test_counts_are_whole_from_ten():
    assert [about_count(value) for value in (0.04, 1.74, 12.6, 5761.2)] == ["0", "1.7", "13", "5,760"]


def test_a_total_is_never_rounded_below_the_number_seen():
    totals = (1522.05, 473), (3144, 3142), (12_341_400, 12_341_234), (0, 0)
    assert [about_total(*pair) for pair in totals] == ["1,520", "3,144", "12,341,400", "0"]


def test_a_share_short_of_one_never_reads_as_all():
    shares = (0.6393, 0.9724, 0.99996, 1 - 1e-9, 1, 0.0004, 0)
    assert list(map(percent, shares)) == ["64%", "97.2%", "99.9960%", "over 99.9999%", "100%", "0.040%", "0%"]


def test_one_of_a_plural():
    assert [counted(1, noun) for noun in ("categories", "species", "OTUs")] == ["1 category", "1 species", "1 OTU"]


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
        ("niches", "niche"),
        ("Genera", "Genus"),
        ("grass", "grass"),
    ],
)
def test_singular(plural, expected):
    assert singular(plural) == expected
