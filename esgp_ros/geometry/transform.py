"""A rigid transform between two frames."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from esgp_ros.arrays import Array, finite_array
from esgp_ros.geometry import quaternions


@dataclass(frozen=True, eq=False)
class Transform:
    """x_target = rotation x_source + translation: the source frame's pose in the target frame."""

    rotation: Array = field(default_factory=lambda: np.eye(3))
    translation: Array = field(default_factory=lambda: np.zeros(3))

    @classmethod
    def from_values(cls, values: ArrayLike) -> "Transform":
        """From x, y, z, qx, qy, qz, qw, the order of `static_transform_publisher`."""
        pose = finite_array(values, "a transform (x, y, z, qx, qy, qz, qw)", (7,))
        return cls(Rotation.from_quat(quaternions.normalized(pose[3:])).as_matrix(), pose[:3])

    @property
    def quaternion(self) -> Array:
        quaternion: Array = Rotation.from_matrix(self.rotation).as_quat()
        return -quaternion if quaternion[3] < 0 else quaternion

    @property
    def values(self) -> tuple[float, ...]:
        return (*self.translation.tolist(), *self.quaternion.tolist())

    def inverse(self) -> "Transform":
        return Transform(self.rotation.T, -self.rotation.T @ self.translation)

    def __matmul__(self, first: "Transform") -> "Transform":
        return Transform(self.rotation @ first.rotation, self.apply(first.translation))

    def apply(self, points: Array) -> Array:
        """Points (..., 3) in the target frame."""
        moved: Array = points @ self.rotation.T + self.translation
        return moved

    def apply_to_orientation(self, orientations: Array) -> Array:
        """Quaternions (..., 4) in the target frame."""
        return quaternions.multiply(self.quaternion, orientations)

    def apply_to_covariance(self, covariance: Array) -> Array:
        """Covariances (..., 3k, 3k) of k positions or fixed-axis rotations, in the target frame."""
        blocks = np.kron(np.eye(covariance.shape[-1] // 3), self.rotation)
        turned: Array = blocks @ covariance @ blocks.T
        return turned
