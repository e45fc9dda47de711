"""Images and calibrations as messages."""

import array

from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from esgp_ros.arrays import Array
from esgp_ros.vision.calibration.camera_info import describe_cameras
from esgp_ros.vision.stereo import StereoRig


def to_image(header: Header, pixels: Array, encoding: str = "bgr8") -> Image:
    """From bytes of shape (height, width, channels)."""
    height, width, channels = pixels.shape
    image = Image(header=header, height=height, width=width, step=width * channels)
    image.encoding = encoding
    # Any other sequence is checked, and copied, a byte at a time.
    image.data = array.array("B", pixels.tobytes())
    return image


def to_camera_infos(header: Header, rig: StereoRig) -> tuple[CameraInfo, CameraInfo]:
    left, right = describe_cameras(*rig.cameras)
    return (
        CameraInfo(header=header, **left.message_fields()),
        CameraInfo(header=header, **right.message_fields()),
    )
