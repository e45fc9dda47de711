"""The generator's parameters and topics that say what is around the robot."""

from esgp_ros.live.objects import ObjectSettings
from esgp_ros.live.scene import Scene, SceneSettings
from esgp_ros.nodes.common.base import EsgpNode
from esgp_ros.nodes.common.object_input import ObjectInput
from esgp_ros.nodes.common.obstacle_input import ObstacleInput
from esgp_ros.nodes.common.sources import Source


class SceneInput:
    def __init__(self, node: EsgpNode, source: Source) -> None:
        settings = node.declare(ObjectSettings)
        self.objects = ObjectInput(node, source, settings.object_timeout)
        self.objects.listen(settings.objects)
        self.scene = scene = Scene(self.objects.seen, node.now)
        scene.configure(
            node.declare(SceneSettings, ["object_places", "clearance"], scene.configure)
        )
        self._obstacles = ObstacleInput(node, source, scene)

    def drain(self) -> None:
        self.objects.refresh()
        self._obstacles.drain()
