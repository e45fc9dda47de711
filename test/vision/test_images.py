from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from esgp_ros import EsgpError
from esgp_ros.vision.images import ENCODINGS, decode_image

COLOUR = {"b": 40, "g": 120, "r": 220, "a": 255, "m": 90}
BGR = [40, 120, 220]
HEIGHT, WIDTH = 6, 8


def message(encoding, rows, padding=0, big=False):
    data = np.ascontiguousarray(rows).view(np.uint8).reshape(HEIGHT, -1)
    data = np.pad(data, [(0, 0), (0, padding)], constant_values=7)
    shape = {"width": WIDTH, "height": HEIGHT, "step": data.shape[1], "is_bigendian": big}
    return SimpleNamespace(encoding=encoding, data=data.tobytes(), **shape)


def tiled(letters, rows=1):
    """Bytes that repeat the channels `letters`, which fill this many `rows`."""
    cell = np.array([COLOUR[letter] for letter in letters], np.uint8).reshape(rows, -1)
    return np.tile(cell, (HEIGHT // rows, WIDTH // rows))


LAYOUTS = {
    **{name: (tiled(name), BGR) for name in ("bgr", "rgb", "bgra", "rgba")},
    **{f"bayer_{name}": (tiled(name, 2), BGR) for name in ("rggb", "bggr", "gbrg", "grbg")},
    "mono": (tiled("m"), [90] * 3),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_in_both_depths_and_byte_orders_with_padding(name):
    rows, expected = LAYOUTS[name]
    deep = rows.astype(int) * 256 + 3
    for image in (
        message(f"{name}8", rows),
        message(f"{name}8", rows, padding=5),
        message(f"{name}16", deep.astype("<u2"), padding=3),
        message(f"{name}16", deep.astype(">u2"), big=True),
    ):
        pixels = decode_image(image)
        assert pixels.shape == (HEIGHT, WIDTH, 3)
        assert (pixels == expected).all()


@pytest.mark.parametrize(
    ("encoding", "order"),
    [("yuv422", "uyvy"), ("uyvy", "uyvy"), ("yuv422_yuy2", "yuyv"), ("yuyv", "yuyv")],
)
def test_yuv(encoding, order):
    red = {"y": 81, "u": 90, "v": 240}  # ITU-R BT.601
    rows = np.tile(np.array([red[letter] for letter in order], np.uint8), (HEIGHT, WIDTH // 2))
    pixels = decode_image(message(encoding, rows, padding=2))
    assert np.abs(pixels.astype(int) - [0, 0, 255]).max() <= 2


@pytest.mark.parametrize(
    ("layout", "suffix", "form"),
    [
        ("bgr", ".jpg", "rgb8; jpeg compressed bgr8"),
        ("bgr", ".png", "png"),
        ("mono", ".png", "mono8; png compressed "),
        ("bayer_grbg", ".png", "bayer_grbg8; png compressed "),
    ],
)
def test_compressed(layout, suffix, form):
    rows, expected = LAYOUTS[layout]
    data = cv2.imencode(suffix, rows.reshape(HEIGHT, WIDTH, -1))[1].tobytes()
    pixels = decode_image(SimpleNamespace(format=form, data=data))
    assert np.abs(pixels.astype(int) - expected).max() <= 2


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"data": bytes(143)}, "8x6 bgr8 image does not fit in 143 bytes"),
        ({"step": 23}, "with 23 a row"),
        ({"width": 2**31, "step": 2**32 - 1}, "does not fit"),
        ({"encoding": "32FC1"}, "'32FC1'; the known ones are bgr8"),
        ({"format": "jpeg"}, "no JPEG or PNG"),
        ({"format": "jpeg", "data": b""}, "no JPEG or PNG"),
    ],
)
def test_a_broken_image_is_named(change, text):
    with pytest.raises(EsgpError, match=text):
        decode_image(SimpleNamespace(**vars(message("bgr8", tiled("bgr"))) | change))


def test_any_header_gives_an_image_of_its_size_or_an_error():
    rng, decoded = np.random.default_rng(0), 0
    for _ in range(1000):
        width, height, step = rng.integers(0, [6, 6, 40]).tolist()
        header = {"width": width, "height": height, "step": step, "is_bigendian": step % 2}
        data, encoding = rng.bytes(rng.integers(200)), rng.choice(list(ENCODINGS))
        try:
            pixels = decode_image(SimpleNamespace(encoding=encoding, data=data, **header))
        except EsgpError:
            continue
        assert (pixels.shape, pixels.dtype) == ((height, width, 3), np.uint8)
        decoded += 1
    assert 200 < decoded < 800
