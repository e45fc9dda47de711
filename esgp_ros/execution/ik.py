"""Inverse kinematics by damped least squares, within the joint limits.

Each step is  Δq = J⁺ e + (I - J⁺ J) c |e| (q_comfortable - q),  with  J⁺ = Jᵀ (J Jᵀ + λ² I)⁻¹.
The second term spends spare joints on keeping away from the limits. It shrinks with the error e,
so the elbow stops when the hand does. λ grows with e, which keeps a stretched arm steady.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from esgp_ros.arrays import Array
from esgp_ros.execution.chain import Chain

# An error of one radian in orientation counts as much as this many metres.
METRES_PER_RADIAN = 0.1
_CONVERGED = 1e-5
_LEAST_DAMPING = 0.005
_CENTRING = 3.0
# Radians from a limit within which a joint is eased away from it.
_COMFORT = 0.5
_STEP_FRACTIONS = 0.5 ** np.arange(5)[:, None]


class Solution(NamedTuple):
    positions: Array
    miss: float
    """What is left of the error, in metres."""


def solve(
    chain: Chain,
    seed: Array,
    position: Array,
    orientation: Rotation | None = None,
    iterations: int = 20,
) -> Solution:
    """The joint positions near `seed` that bring the tip nearest to a position or a pose."""
    lower, upper = chain.lower, chain.upper
    joints = np.clip(seed, lower, upper)
    facing = None if orientation is None else orientation.as_matrix()
    error = _error(chain.forward(joints), position, facing)
    for _ in range(iterations):
        if np.linalg.norm(error) < _CONVERGED:
            break
        candidates = np.clip(joints + _STEP_FRACTIONS * _step(chain, joints, error), lower, upper)
        errors = _error(chain.forward(candidates), position, facing)
        best = np.linalg.norm(errors, axis=1).argmin()
        if np.linalg.norm(errors[best]) > np.linalg.norm(error) - _CONVERGED / 10:
            break
        joints, error = candidates[best], errors[best]
    return Solution(joints, float(np.linalg.norm(error)))


def follow(
    chain: Chain, seed: Array, positions: Array, orientations: Rotation | None, limit: float
) -> tuple[Array, float]:
    """Joint positions (n, n_joints) along a path of the tip, and the largest miss.

    Each is solved from the last, so the elbow never flips. A leap between two counts as a miss,
    by how far the tip would stray halfway. It gives up at a miss over `limit`.
    """
    poses, misses = [seed], []
    for step, position in enumerate(positions):
        turn = None if orientations is None else orientations[step]
        solution = solve(chain, poses[-1], position, turn)
        poses.append(solution.positions)
        misses.append(solution.miss)
        if solution.miss > limit:
            break
    solved = np.array(poses[1:])
    tips = chain.forward(solved)[:, :3, 3]
    halfway = chain.forward((solved[1:] + solved[:-1]) / 2)[:, :3, 3]
    strays = np.linalg.norm(halfway - (tips[1:] + tips[:-1]) / 2, axis=1)
    return solved, max(*misses, float(strays.max(initial=0.0)))


def _error(poses: Array, position: Array, facing: Array | None) -> Array:
    offsets: Array = position - poses[..., :3, 3]
    if facing is None:
        return offsets
    turns = _rotation_vectors(facing @ poses[..., :3, :3].swapaxes(-1, -2))
    return np.concatenate([offsets, METRES_PER_RADIAN * turns], axis=-1)


def _rotation_vectors(matrices: Array) -> Array:
    """As SciPy's, which would take half of the solver's time. A half turn gets some axis."""
    sines = (matrices - matrices.swapaxes(-1, -2))[..., [2, 0, 1], [1, 2, 0]] / 2 + 1e-12
    sine = np.linalg.norm(sines, axis=-1, keepdims=True)
    cosine = (np.trace(matrices, axis1=-2, axis2=-1)[..., None] - 1) / 2
    vectors: Array = sines / sine * np.arctan2(sine, cosine)
    return vectors


def _step(chain: Chain, joints: Array, error: Array) -> Array:
    jacobian = chain.linearize(joints)[1]
    jacobian[3:] *= METRES_PER_RADIAN
    size = float(np.linalg.norm(error))
    damping = (_LEAST_DAMPING**2 + size**2 / 4) * np.eye(len(error))
    lower, upper = chain.lower, chain.upper
    margin = np.minimum((upper - lower) / 4, _COMFORT)
    comfortable = np.clip(joints, lower + margin, upper - margin)
    centring = _CENTRING * min(size, 0.1) * (comfortable - joints)
    free = np.ones(len(joints), dtype=bool)
    while True:
        usable = jacobian[: len(error)] * free
        inverse = np.linalg.solve(usable @ usable.T + damping, usable).T
        step: Array = (centring + inverse @ (error - usable @ centring)) * free
        # A joint that pushes against its limit drops out, so that the others make up for it.
        blocked = ((joints <= lower) & (step < 0)) | ((joints >= upper) & (step > 0))
        if not blocked.any():
            return step
        free &= ~blocked
