"""Numbers that carry their gradient, so that each estimator is written once and the delta method comes free."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from unseen.stats.table import Floats

ONE = 1.0
# For each operation, its derivative in each argument.
DERIVATIVES: dict[np.ufunc, Callable[..., tuple[Any, ...]]] = {
    np.add: lambda x, y: (ONE, ONE),
    np.subtract: lambda x, y: (ONE, -1.0),
    np.multiply: lambda x, y: (y, x),
    np.divide: lambda x, y: (1 / y, -x / y / y),
    np.maximum: lambda x, y: (x > y, x <= y),
    np.negative: lambda x: (-1.0,),
    np.exp: lambda x: (np.exp(x),),
    np.expm1: lambda x: (np.exp(x),),
    np.log: lambda x: (1 / x,),
    np.log1p: lambda x: (1 / (1 + x),),
}


@dataclass(frozen=True, eq=False)
class Linearised(NDArrayOperatorsMixin):
    """An array of statistics. The last axis of `gradient` has its derivative in each frequency f_j."""

    value: Floats
    gradient: Floats

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if method != "__call__" or kwargs or ufunc not in DERIVATIVES:
            return NotImplemented
        values = [value_of(x) for x in inputs]
        terms = [
            x.gradient if slope is ONE else np.asarray(slope)[..., None] * x.gradient
            for x, slope in zip(inputs, DERIVATIVES[ufunc](*values), strict=True)
            if isinstance(x, Linearised)
        ]
        value, gradient = ufunc(*values), sum(terms[1:], terms[0])
        if gradient.shape[:-1] != value.shape:
            gradient = np.broadcast_to(gradient, (*value.shape, gradient.shape[-1]))
        return Linearised(value, gradient)

    def __getitem__(self, index: Any) -> "Linearised":
        """Along the last axis of the values."""
        return Linearised(self.value[..., index], self.gradient[..., index, :])


def value_of(x: Any) -> Any:
    return x.value if isinstance(x, Linearised) else x


def where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    """`numpy.where`, for numbers with a gradient or without."""
    value = np.where(condition, value_of(chosen), value_of(otherwise))
    if not isinstance(chosen, Linearised) and not isinstance(otherwise, Linearised):
        return value
    first, second = (x.gradient if isinstance(x, Linearised) else 0.0 for x in (chosen, otherwise))
    gradient = np.where(np.asarray(condition)[..., None], first, second)
    return Linearised(value, np.broadcast_to(gradient, (*value.shape, gradient.shape[-1])))


def nonzero(x: Any) -> Any:
    """With 1 in place of 0: a divisor for a formula that is not used where it would be 0."""
    return x + (value_of(x) == 0)
