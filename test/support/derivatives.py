"""The one check of every analytic gradient."""

import numpy as np


def assert_gradient(function, point, gradient, step=1e-6, tolerance=1e-5):
    """Compare `gradient` with central differences of the scalar `function` at `point`."""
    point = np.asarray(point, dtype=float)
    nudges = step * np.eye(point.size).reshape(-1, *point.shape)
    numeric = [(function(point + nudge) - function(point - nudge)) / (2 * step) for nudge in nudges]
    np.testing.assert_allclose(
        gradient, np.reshape(numeric, point.shape), rtol=tolerance, atol=tolerance
    )
