"""Writes checksums of the bytes that Pillow and OpenCV give, for exact_bytes.cpp.

Each line of the file is: preset, height, width, channels, new height, new width, Adler-32.
"""

import zlib
from pathlib import Path

import cv2
import numpy as np
import numpy.typing as npt
import PIL
from PIL import Image

CHECKSUMS = Path(__file__).resolve().parents[1] / "data" / "resize_checksums.txt"

# The first few also run on OpenCL.
CASES = [
    (301, 299, 3, 300, 300),
    (900, 7, 1, 100, 5),
    (37, 53, 3, 90, 31),
    # On either side of Pillow's choice of the first pass.
    (60, 50, 3, 40, 40),
    (60, 50, 3, 39, 40),
    (40, 40, 4, 41, 90),
    # One axis stays, or has one pixel.
    (40, 50, 3, 40, 23),
    (40, 50, 3, 17, 50),
    (1, 70, 2, 5, 200),
    (70, 1, 1, 1, 9),
    # Halved, many channels, long filters and long axes.
    (96, 96, 3, 48, 48),
    (33, 41, 9, 50, 20),
    (21, 34, 40, 13, 55),
    (5, 9000, 3, 4, 2),
    (9000, 40, 1, 3, 45),
    (4, 150001, 1, 5, 140011),
    (150001, 2, 1, 140011, 3),
    (540, 960, 3, 224, 224),
]


def picture(shape: tuple[int, int, int]) -> npt.NDArray[np.uint8]:
    """A third of it is black or white, so that a cubic overshoots."""
    places = np.arange(np.prod(shape), dtype=np.uint32)
    mixed = places * places * np.uint32(2654435761) + places * np.uint32(40503)
    return np.clip((mixed >> 16).astype(int) % 384 - 64, 0, 255).astype(np.uint8).reshape(shape)


def answer(preset: str, plane: npt.NDArray[np.uint8], size: tuple[int, int]) -> npt.ArrayLike:
    if preset == "opencv_linear":
        return cv2.resize(plane, size[::-1], interpolation=cv2.INTER_LINEAR)
    mode = Image.Resampling[preset.removeprefix("pillow_").upper()]
    return np.asarray(Image.fromarray(plane).resize(size[::-1], mode))


def main() -> None:
    random = np.random.default_rng(3)
    cases = CASES + [
        (height, width, (1, 3, 4)[number % 3], new_height, new_width)
        for number, (height, width, new_height, new_width) in enumerate(
            random.integers(1, 120, (24, 4)).tolist()
        )
    ]
    lines = [f"Made with Pillow {PIL.__version__} and OpenCV {cv2.__version__}"]
    for case in cases:
        planes = np.ascontiguousarray(picture(case[:3]).transpose(2, 0, 1))
        for preset in ("pillow_bilinear", "pillow_bicubic", "opencv_linear"):
            result = np.dstack([answer(preset, plane, case[3:]) for plane in planes])
            lines.append(" ".join(map(str, (preset, *case, zlib.adler32(result.tobytes())))))
    CHECKSUMS.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
