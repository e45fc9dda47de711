"""What a user may say about an input that the input does not say itself."""

from dataclasses import dataclass

from esgp_ros.settings import Settings, setting

LISTS = ("select", "objects", "columns")
"""The settings that hold several words, with commas between."""


@dataclass(frozen=True)
class ReadSettings(Settings):
    select: str = setting(
        "", "the topics, frames, markers or columns to read, with commas between; * is a wildcard"
    )
    objects: str = setting(
        "", "the markers, columns, topics or frames that are the task's objects, not its motion"
    )
    columns: str = setting(
        "", "the names or units that columns lack, as in 'c0=x [mm],c6=time,joint*=[deg]'"
    )
    frame: str = setting(
        "", "the frame to give positions in, through a bag's TF; or that of a file which names none"
    )
    units: str = setting(
        "",
        "the unit of the columns that state none; rad or deg makes them joints",
        choices=("", "m", "cm", "mm", "in", "rad", "deg"),
    )
    input_rate: float = setting(
        0.0, "samples per second of an input that has no clock", minimum=0.0, maximum=1e6
    )
    markers: str = setting(
        "", "what to track in a bag's stereo images: colours or aruco:ID, with commas between"
    )
    tracker: str = setting("", "the tracker node's parameter file, for a bag's stereo pair")
