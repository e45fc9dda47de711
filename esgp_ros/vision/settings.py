"""What the stereo tracker looks for, and what it lets through."""

from dataclasses import dataclass

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.objects import object_topic
from esgp_ros.settings import Settings, setting

MAX_MARKERS = 16


@dataclass(frozen=True)
class TrackerSettings(Settings):
    markers: tuple[str, ...] = setting(
        ("green",),
        "what to track: red, orange, yellow, green, cyan, blue, purple, magenta, #rrggbb "
        "or aruco:ID",
    )
    objects: tuple[str, ...] = setting((), "objects to find, each as NAME=MARKER, such as cup=red")
    marker_diameter: float = setting(
        0.0, "metres, of coloured markers but not of objects; 0 takes any size", minimum=0.0
    )
    hue_tolerance: float = setting(
        30.0, "degrees by which a marker's hue may differ", above=0.0, maximum=90.0
    )
    min_saturation: float = setting(0.2, "of a marker as a whole, 0 to 1", minimum=0.0, maximum=1.0)
    min_brightness: float = setting(0.15, "of a marker's pixels, 0 to 1", minimum=0.0, maximum=1.0)
    min_area: int = setting(6, "pixels that a coloured marker must cover", minimum=1)
    aruco_dictionary: str = setting("DICT_4X4_50", "OpenCV's name for the ArUco markers' family")
    max_skew: float = setting(
        0.03, "seconds by which the stamps of a left and a right frame may differ", minimum=0.0
    )
    max_epipolar_error: float = setting(
        3.0,
        "pixels by which the left and right rays may miss each other, plus half a ball's radius",
        above=0.0,
    )
    max_range: float = setting(10.0, "metres from the camera", above=0.0)
    max_speed: float = setting(3.0, "m/s; a faster jump is taken for a false match", above=0.0)
    pixel_noise: float = setting(
        0.0,
        "standard deviation of a marker's pixel; 0 measures it from the epipolar errors",
        minimum=0.0,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < len(self.sought) <= MAX_MARKERS:
            raise EsgpError(
                f"markers names {len(self.markers)} and objects {len(self.objects)}; "
                f"together they must name 1 to {MAX_MARKERS}"
            )
        if len(set(self.markers)) < len(self.markers):
            raise EsgpError(f"markers must differ, but are {', '.join(self.markers)}")
        if len(set(self.object_markers.values())) < len(self.objects):
            raise EsgpError(
                f"each object needs a name and a marker of its own: {', '.join(self.objects)}"
            )

    @property
    def object_markers(self) -> dict[str, str]:
        """By the objects' names."""
        found = {}
        for entry in self.objects:
            name, _, marker = map(str.strip, entry.partition("="))
            if not (name and marker):
                raise EsgpError(f"objects has {entry!r}; write NAME=MARKER, such as cup=red")
            object_topic(name)
            found[name] = marker
        return found

    def is_object(self, marker: str) -> bool:
        """Whether only an object has this marker, which then need not be a ball, nor ever move."""
        return marker in self.sought[len(self.markers) :]

    @property
    def sought(self) -> tuple[str, ...]:
        """`markers`, then the objects' that are not among them."""
        return tuple(dict.fromkeys([*self.markers, *self.object_markers.values()]))
