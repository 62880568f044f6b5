"""Numbers that carry their gradient, so that each estimator is written once and the delta method comes free."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from unseen.stats.table import Floats

# For each operation, its derivative in each argument.
DERIVATIVES: dict[np.ufunc, Callable[..., tuple[Any, ...]]] = {
    np.add: lambda x, y: (1.0, 1.0),
    np.subtract: lambda x, y: (1.0, -1.0),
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
    """A statistic, or a vector of them. The last axis of `gradient` has its derivative in each frequency f_j."""

    value: Floats
    gradient: Floats

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if method != "__call__" or kwargs or ufunc not in DERIVATIVES:
            return NotImplemented
        values = [x.value if isinstance(x, Linearised) else x for x in inputs]
        terms = [
            np.asarray(slope)[..., None] * x.gradient
            for x, slope in zip(inputs, DERIVATIVES[ufunc](*values), strict=True)
            if isinstance(x, Linearised)
        ]
        value, gradient = ufunc(*values), sum(terms[1:], terms[0])
        if gradient.shape[:-1] != value.shape:
            gradient = np.broadcast_to(gradient, (*value.shape, gradient.shape[-1]))
        return Linearised(value, gradient)

    def __getitem__(self, index: Any) -> "Linearised":
        return Linearised(self.value[index], self.gradient[index])

    def __float__(self) -> float:
        return float(self.value)

    def through(self, value: float, slope: float) -> "Linearised":
        """A function of this number, given the function's value and slope here."""
        return Linearised(np.asarray(value), slope * self.gradient)


def concatenate(parts: list[Linearised]) -> Linearised:
    return Linearised(np.concatenate([x.value for x in parts]), np.concatenate([x.gradient for x in parts]))
