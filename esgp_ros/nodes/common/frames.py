"""The transform into a chosen frame: a fixed one from the parameters, or tf2's."""

from dataclasses import dataclass

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.transform import Transform
from esgp_ros.nodes.common.base import EsgpNode
from esgp_ros.nodes.common.tf import Tf2, TransformTree
from esgp_ros.settings import Settings, setting


@dataclass(frozen=True)
class FrameSettings(Settings):
    frame: str = setting("", "the frame to bring the points into; empty keeps their own")
    transform: tuple[float, ...] = setting(
        (0.0,) * 7,
        "the pose (x, y, z, qx, qy, qz, qw) of the points' own frame in `frame`; all 0 asks tf2",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(self.transform) and not self.frame:
            raise EsgpError("transform is set, so frame must name the frame that it leads to")


class FrameLookup:
    """A fixed transform serves one source frame only, the first that asks for it."""

    def __init__(self, node: EsgpNode, settings: FrameSettings) -> None:
        self._fixed = Transform.from_values(settings.transform) if any(settings.transform) else None
        self._fixed_frames: tuple[str | None, str] = (None, settings.frame)
        self._tree = TransformTree(node, tf2) if (tf2 := Tf2.installed()) else None

    def lookup(self, target: str, source: str, stamp: int) -> Transform:
        """From `source` into `target` at `stamp`, or an `EsgpError`. It never waits."""
        if not target or target == source:
            return Transform()
        if self._fixed and self._fixed_frames in ((None, target), (source, target)):
            self._fixed_frames = (source, target)
            return self._fixed
        if self._tree is None:
            raise EsgpError(
                f"the points are in frame {source!r}, but {target!r} is needed; "
                "set the parameters frame and transform, or install tf2_ros"
            )
        return self._tree.at(target, source, stamp)

    def latest(self, target: str, source: str) -> tuple[int, Transform]:
        """tf2's newest transform and its stamp, which is 0 if it is static, or an `EsgpError`."""
        if self._tree is None:
            raise EsgpError(f"tf2_ros is not installed, so the frame {source!r} cannot be found")
        return self._tree.latest(target, source)
