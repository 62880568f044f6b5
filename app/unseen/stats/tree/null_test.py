"""The tree as a null hypothesis: a Monte Carlo test on rank curves."""

from dataclasses import dataclass

import numpy as np

from unseen.stats.table import Floats


@dataclass(frozen=True)
class Departure:
    p_value: float
    distance: float
    typical_distance: float


def departure(data: Floats, realizations: Floats) -> Departure:
    """How far the data's rank curve lies from the realizations', one a row, against how far those lie from the rest.

    Two curves are as far apart as the deviation, over ranks, of the log of their ratio (Aitchison's distance).
    Unlike KL, which the first few ranks decide, it hears from the whole curve. A curve's distance from the others is
    the root mean square of these. All curves are treated alike, so if the data are one more realization their
    place in the order is uniform, and that place is the p-value.
    """
    logs = np.log(np.vstack([data, realizations]))
    from_centre = (logs - logs.mean(axis=0)).var(axis=1)
    distances = np.sqrt((from_centre + from_centre.mean()) * len(logs) / len(realizations))
    p_value = np.mean(distances >= distances[0] - 1e-12)
    return Departure(float(p_value), float(distances[0]), float(np.median(distances[1:])))
