"""The forms in which logs hold an orientation, each turned into a quaternion."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np
from scipy.spatial.transform import Rotation

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.angles import TURN
from esgp_ros.io.tables.headings import Heading

_RPY = ("roll", "pitch", "yaw")
# In radians: a step that no tool makes between two samples, and an ordinary one.
_LEAP, _STEP = 0.5, 0.1


class Form(str, Enum):
    QUATERNION = "a quaternion's x, y, z and w"
    RPY = "roll, pitch and yaw"
    VECTOR = "a rotation vector"
    UNSAID = "rx, ry and rz of a rotation vector"
    EULER_XYZ = "Euler angles about the moving x, y and z"
    MATRIX = "a rotation matrix, row by row"


@dataclass(frozen=True)
class Orientation:
    """`is_assumed` if other makers give the same names another meaning."""

    form: Form
    headings: Sequence[Heading]
    is_assumed: bool = False

    @property
    def is_angles(self) -> bool:
        return len(self.headings) == 3

    @property
    def unit(self) -> str:
        return next((own.unit for own in self.headings if own.unit and self.is_angles), "")

    def quaternions(self, values: Array) -> Array:
        """(n, 4) for the columns' `values` in SI units, with NaN where a row holds no turn."""
        if self.form == Form.QUATERNION:
            return values
        known = np.asarray((np.abs(values) < 1e6).all(axis=1))
        if self.form == Form.MATRIX:
            values = values[:, :9]
            known[known] = np.abs(np.linalg.det(values[known].reshape(-1, 3, 3)) - 1) < 0.1
        turns = np.full((len(values), 4), np.nan)
        if known.any():
            turns[known] = quaternions.continuous(self._rotations(values[known]).as_quat())
        return turns

    def _rotations(self, values: Array) -> Rotation:
        if self.form == Form.MATRIX:
            return Rotation.from_matrix(values.reshape(-1, 3, 3))
        names = [heading.name for heading in self.headings]
        widest = np.abs(values).max(axis=0)
        if not self.unit and widest.max() > 1.1 * TURN:
            cure = ",".join(f"{name}=[deg]" for name in names)
            raise EsgpError(
                f"{names[widest.argmax()]} reaches {widest.max():.4g} rad; "
                f"state its unit, as in --columns '{cure}'"
            )
        if self.form in (Form.RPY, Form.EULER_XYZ):
            return Rotation.from_euler("xyz" if self.form == Form.RPY else "XYZ", values)
        if self.form == Form.UNSAID and self._may_be_rpy(values):
            unit = f" [{self.unit}]" * bool(self.unit)
            as_rpy, as_vector = (
                ",".join(f"{name}={new}{unit}" for name, new in zip(names, news, strict=True))
                for news in (_RPY, [f"rotvec_{axis}" for axis in "xyz"])
            )
            raise EsgpError(
                f"{', '.join(names)} look more like roll, pitch and yaw than a rotation vector; "
                f"say which, with --columns '{as_rpy}' or --columns '{as_vector}'"
            )
        return Rotation.from_rotvec(values)

    def _may_be_rpy(self, values: Array) -> bool:
        """Arms that log degrees mostly mean these. So does a log that only they make smooth."""
        if self.is_assumed and np.linalg.norm(values, axis=1).max() > 0.501 * TURN:
            return True
        if len(values) < 2:
            return False
        as_vector, as_rpy = (
            (turns[1:] * turns[:-1].inv()).magnitude()
            for turns in (Rotation.from_rotvec(values), Rotation.from_euler("xyz", values))
        )
        return bool(np.any((as_vector > _LEAP) & (as_rpy < _STEP)))
