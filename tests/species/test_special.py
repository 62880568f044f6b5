import itertools

import mpmath
import numpy as np
import pytest

from unseen.stats.special import harmonic_sums, log_rising, log_rising_ratio, rising_differences

STARTS = [1e-6, 0.3, 1.0, 7.5, 15.9, 16.0, 1e3, 1e9, 1e15, 1e29]
LENGTHS = [0, 1, 2, 959, 10**9, 10**18]


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(150):
        yield


def exact(x, m):
    return mpmath.loggamma(mpmath.mpf(x) + m) - mpmath.loggamma(x)


@pytest.mark.parametrize("x", STARTS)
def test_log_rising(x):
    lengths = [*LENGTHS, 1e-12, 0.5, -x / 2]
    assert log_rising(x, lengths) == pytest.approx([float(exact(x, m)) for m in lengths], rel=1e-13, abs=2e-14)


@pytest.mark.parametrize("x", [0.3, 50.0, 1e15])
def test_log_rising_takes_imaginary_lengths(x):
    m = 1j * x**0.5
    found, truth = complex(log_rising(x, m)), complex(exact(x, m))
    assert (found.real, found.imag) == pytest.approx((truth.real, truth.imag), rel=1e-12)


@pytest.mark.parametrize(("x", "s"), list(itertools.product(STARTS, [1e-30, 1e-7, 0.66, 1e12, -1e-7])))
def test_log_rising_ratio(x, s):
    truth = [float(exact(mpmath.mpf(x) + s, m) - exact(x, m)) for m in LENGTHS]
    assert log_rising_ratio(x, s, LENGTHS) == pytest.approx(truth, rel=1e-13, abs=1e-100)


@pytest.mark.parametrize(("x", "s"), list(itertools.product(STARTS[1:], [0, 1e-9, 0.66, 1])))
def test_rising_differences(x, s):
    lengths = LENGTHS[1:]
    with mpmath.workdps(260):
        step = mpmath.mpf(s or 1e-20)
        values = np.array([[exact(x + i * step, m) for m in lengths] for i in range(4)])
        truth = [(np.diff(values, order, axis=0)[0] / step**order).astype(float) for order in (1, 2, 3)]
    np.testing.assert_allclose(rising_differences(x, s, lengths, orders=3), truth, rtol=1e-13)


@pytest.mark.parametrize(("x", "terms"), list(itertools.product(STARTS, LENGTHS[2:])))
def test_harmonic_sums(x, terms):
    plain = mpmath.digamma(mpmath.mpf(x) + terms) - mpmath.digamma(x)
    assert harmonic_sums(x, terms) == pytest.approx((float(plain), float(terms - x * plain)), rel=1e-12, abs=0)
