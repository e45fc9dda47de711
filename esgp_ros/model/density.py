"""Student's t density, by which motions are recognised. Real errors have heavy tails."""

import numpy as np

from esgp_ros.arrays import Array

_DEGREES_OF_FREEDOM = 4.0


def student_density(squares: Array, log_determinant: Array | float, dims: int) -> Array:
    """The log density, less a constant, at squared Mahalanobis distances `squares`."""
    tail = np.log1p(squares / _DEGREES_OF_FREEDOM)
    return np.asarray(-((_DEGREES_OF_FREEDOM + dims) * tail + log_determinant) / 2)
