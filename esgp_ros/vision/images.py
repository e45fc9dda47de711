"""ROS image messages as bgr8 arrays, with no cv_bridge."""

from typing import Any

import cv2
import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError

# OpenCV names a Bayer pattern by its second row and column, ROS by its first.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
_LAYOUTS = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    **{f"bayer_{pattern}": (1, code) for pattern, code in _BAYER.items()},
}
# Each encoding's channels, bytes a channel, and conversion.
ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    **{
        f"{name}{8 * depth}": (channels, depth, code)
        for name, (channels, code) in _LAYOUTS.items()
        for depth in (1, 2)
    },
    "8UC1": (1, 1, cv2.COLOR_GRAY2BGR),
    "8UC3": (3, 1, None),
    "8UC4": (4, 1, cv2.COLOR_BGRA2BGR),
    **dict.fromkeys(["uyvy", "yuv422"], (2, 1, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(["yuyv", "yuv422_yuy2"], (2, 1, cv2.COLOR_YUV2BGR_YUY2)),
}


def decode_image(message: Any) -> Array:
    """The (height, width, 3) bgr8 pixels of an Image or a CompressedImage, live or out of a bag."""
    data = np.frombuffer(message.data, np.uint8)
    try:
        return _decompress(message, data) if hasattr(message, "format") else _unpack(message, data)
    except cv2.error as error:
        raise EsgpError(f"cannot decode the image: {error.err}") from error


def _unpack(message: Any, data: Array) -> Array:
    if message.encoding not in ENCODINGS:
        known = ", ".join(ENCODINGS)
        raise EsgpError(f"the image's encoding is {message.encoding!r}; the known ones are {known}")
    channels, depth, code = ENCODINGS[message.encoding]
    width, height, step = message.width, message.height, message.step
    row_bytes = width * channels * depth
    if not 0 < row_bytes <= step or not 0 < height * step <= len(data):
        raise EsgpError(
            f"a {width}x{height} {message.encoding} image does not fit in {len(data)} bytes "
            f"with {step} a row"
        )
    rows = data[: height * step].reshape(height, step)[:, :row_bytes]
    high_byte = 0 if message.is_bigendian else -1
    pixels = np.ascontiguousarray(rows.reshape(height, width, channels, depth)[..., high_byte])
    return pixels if code is None else np.asarray(cv2.cvtColor(pixels, code))


def _decompress(message: Any, data: Array) -> Array:
    pixels: Array | None = cv2.imdecode(data, cv2.IMREAD_COLOR) if len(data) else None
    if pixels is None:
        raise EsgpError(f"the {len(data)} bytes of a {message.format!r} image are no JPEG or PNG")
    # image_transport stores colour as BGR, but leaves a mosaic as it is: "bayer_rggb8; png ...".
    source = message.format.partition(";")[0]
    if source.startswith("bayer") and source in ENCODINGS and "bgr" not in message.format:
        return np.asarray(cv2.cvtColor(cv2.extractChannel(pixels, 0), ENCODINGS[source][2]))
    return pixels
