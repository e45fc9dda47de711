"""Unit quaternions in ROS's order (x, y, z, w), on arrays of any leading shape.

SciPy's `Rotation` folds q and -q together, which loses a turn past 180 degrees. These keep it.
"""

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError


def normalized(quaternions: Array) -> Array:
    norms = np.linalg.norm(quaternions, axis=-1, keepdims=True)
    if (np.abs(norms - 1) > 0.5).any():
        worst = norms.flat[np.abs(norms - 1).argmax()]
        raise EsgpError(f"an orientation must be a unit quaternion, but one has length {worst:.3g}")
    unit: Array = quaternions / norms
    return unit


def facing(quaternions: Array, reference: Array) -> Array:
    """The same rotations, each with the sign that lies nearer to `reference`."""
    away = np.sum(quaternions * reference, axis=-1, keepdims=True) < 0
    return np.where(away, -quaternions, quaternions)


def continuous(sequence: Array) -> Array:
    """The same rotations (n, 4), with no sign flip from one to the next."""
    flips = np.sum(sequence[1:] * sequence[:-1], axis=1) < 0
    signs = np.cumprod(np.where(np.append(False, flips), -1.0, 1.0))
    smooth: Array = sequence * signs[:, None]
    return smooth


def products(quaternions: Array) -> Array:
    """√2 q qᵀ as (n, 16). It is the same for q and -q, and moves by 2 sin(angle / 2)."""
    unit = normalized(quaternions)
    flat: Array = 2**0.5 * (unit[:, :, None] * unit[:, None, :]).reshape(-1, 16)
    return flat


def multiply(left: Array, right: Array) -> Array:
    left_vector, left_scalar = left[..., :3], left[..., 3:]
    right_vector, right_scalar = right[..., :3], right[..., 3:]
    vector = left_scalar * right_vector + right_scalar * left_vector
    scalar = left_scalar * right_scalar - np.sum(left_vector * right_vector, -1, keepdims=True)
    return np.concatenate([vector + np.cross(left_vector, right_vector), scalar], axis=-1)


def inverse(quaternions: Array) -> Array:
    return np.asarray(quaternions * [-1.0, -1.0, -1.0, 1.0])


def rotate(quaternions: Array, vectors: Array) -> Array:
    across = 2 * np.cross(quaternions[..., :3], vectors)
    return np.asarray(
        vectors + quaternions[..., 3:] * across + np.cross(quaternions[..., :3], across)
    )


def log(quaternions: Array) -> Array:
    """Rotation vectors (..., 3), with angles from 0 to 360 degrees."""
    sine = np.linalg.norm(quaternions[..., :3], axis=-1, keepdims=True)
    angle = 2 * np.arctan2(sine, quaternions[..., 3:])
    vectors: Array = quaternions[..., :3] * angle / np.maximum(sine, 1e-300)
    return vectors


def exp(vectors: Array) -> Array:
    angle = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.concatenate([vectors * np.sinc(angle / (2 * np.pi)) / 2, np.cos(angle / 2)], axis=-1)


def difference(quaternions: Array, reference: Array) -> Array:
    """The shortest rotation vectors (..., 3), in the fixed frame, from `reference` to these."""
    return log(multiply(facing(quaternions, reference), inverse(reference)))
