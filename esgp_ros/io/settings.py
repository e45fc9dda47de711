"""What a user may say about an input that the input does not say itself."""

from dataclasses import dataclass

from esgp_ros.settings import Settings, setting

LISTS = ("select", "objects", "columns")
"""The settings that hold several words, with commas between."""


@dataclass(frozen=True)
class ReadSettings(Settings):
    select: str = setting("", "the topics, frames, markers or columns to read; * is a wildcard")
    objects: str = setting("", "those that are the task's objects")
    columns: str = setting("", "names or units for columns, as in 'c0=x [mm],joint*=[deg]'")
    frame: str = setting("", "the frame to give positions in")
    units: str = setting(
        "", "the unit of columns that state none", choices=("", "m", "cm", "mm", "in", "rad", "deg")
    )
    input_rate: float = setting(0.0, "Hz of an input with no clock", minimum=0.0, maximum=1e6)
    markers: str = setting("", "what to track in stereo images: colours or aruco:ID")
    tracker: str = setting("", "the tracker's parameter file, for stereo images")
