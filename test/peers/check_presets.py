"""Checks each weft::like preset against the library that it names.

    check_presets.py BRIDGE.so [PRESET...] [--write-sample]

Nearest must pick the same pixel for every pair of sizes up to 256, along either axis. The others
must agree to 1e-4 in float and within 1 in 8 bits, where Pillow's and opencv_linear must be exact.
--write-sample renews the few answers that the ordinary tests compare with.
"""

import ctypes
import itertools
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt
import PIL
import safetensors.numpy
import torch
from PIL import Image

Picture = npt.NDArray[Any]  # height, width, channels
Size = tuple[int, int]
Resizer = Callable[[Picture, Size], Picture]

SAMPLE = Path(__file__).resolve().parents[1] / "data" / "resize_peers.safetensors"


def pytorch(mode: str, picture: Picture, size: Size) -> Picture:
    batch = torch.from_numpy(picture).permute(2, 0, 1)[None]
    return torch.nn.functional.interpolate(batch, size, mode=mode)[0].permute(1, 2, 0).numpy()


def opencv(mode: int, picture: Picture, size: Size) -> Picture:
    return np.atleast_3d(cv2.resize(picture, size[::-1], interpolation=mode))


def pillow(mode: Image.Resampling, picture: Picture, size: Size) -> Picture:
    planes = [Image.fromarray(plane) for plane in picture.transpose(2, 0, 1)]
    return np.dstack([np.asarray(plane.resize(size[::-1], mode)) for plane in planes])


def acl(mode: str, picture: Picture, size: Size) -> Picture:
    """A model of Arm Compute Library, not the library: a float ratio, and float products."""
    values = picture.astype(np.float64)
    for axis, outputs in enumerate(size):
        ratio = np.float32(picture.shape[axis]) / np.float32(outputs)
        centres = (np.arange(outputs, dtype=np.float32) + np.float32(0.5)) * ratio
        if mode == "nearest":
            values = values.take(centres.astype(int), axis, mode="clip")
            continue
        places = centres - np.float32(0.5)
        left = np.floor(places).astype(int)
        share = (places - left).reshape([-1] + [1] * (2 - axis))
        before, after = (values.take(left + step, axis, mode="clip") for step in (0, 1))
        values = before + (after - before) * share
    return (values.round() if picture.dtype == np.uint8 else values).astype(picture.dtype)


PEERS: dict[str, Resizer] = {
    "pytorch_nearest": partial(pytorch, "nearest"),
    "pytorch_nearest_exact": partial(pytorch, "nearest-exact"),
    "pytorch_bilinear": partial(pytorch, "bilinear"),
    "pytorch_bicubic": partial(pytorch, "bicubic"),
    "opencv_nearest": partial(opencv, cv2.INTER_NEAREST),
    "opencv_linear": partial(opencv, cv2.INTER_LINEAR),
    "opencv_area": partial(opencv, cv2.INTER_AREA),
    "pillow_nearest": partial(pillow, Image.Resampling.NEAREST),
    "pillow_bilinear": partial(pillow, Image.Resampling.BILINEAR),
    "pillow_bicubic": partial(pillow, Image.Resampling.BICUBIC),
    "acl_nearest": partial(acl, "nearest"),
    "acl_bilinear": partial(acl, "bilinear"),
}


def weft(bridge: ctypes.CDLL, preset: str, picture: Picture, size: Size) -> Picture:
    result = np.empty((*size, picture.shape[2]), picture.dtype)
    sizes = np.array([*picture.shape, *size], np.int64)
    call = bridge[f"resize_{picture.dtype}"]
    if call(preset.encode(), picture.ctypes, result.ctypes, sizes.ctypes) != 0:
        raise RuntimeError(f"{preset} refused {picture.shape} to {size}")
    return result


def column(length: int) -> Picture:
    return np.arange(length, dtype=np.float32).reshape(-1, 1, 1)


def noise(random: np.random.Generator, shape: tuple[int, ...], dtype: str) -> Picture:
    """A third of it is black or white, so that a cubic overshoots."""
    values = np.clip(random.uniform(-0.25, 1.25, shape), 0, 1)
    return (values * 255 if dtype == "uint8" else values).astype(dtype)


def wrong_picks(ours: Resizer, theirs: Resizer) -> Iterator[tuple[int, int]]:
    for inputs, outputs in itertools.product(range(1, 257), repeat=2):
        down, across = column(inputs), column(inputs).reshape(1, -1, 1)
        cases = [(down, (outputs, 1)), (across, (1, outputs))]
        if not all(np.array_equal(ours(*case), theirs(*case)) for case in cases):
            yield inputs, outputs


def blending_cases(preset: str, dtype: str) -> Iterator[tuple[Picture, Size]]:
    random = np.random.default_rng(1)
    sizes = random.integers(1, 257, (400, 4)).tolist() + random.integers(1, 9, (200, 4)).tolist()
    sizes += [[1080, 1920, 224, 224], [720, 1280, 1080, 1920], [96, 96, 48, 48], [96, 96, 32, 24]]
    sizes += [[3000, 4000, 333, 517], [40, 50, 80, 100], [40, 50, 40, 23], [40, 50, 17, 50]]
    for number, (height, width, new_height, new_width) in enumerate(sizes):
        if preset == "opencv_area":
            height, new_height = max(height, new_height), min(height, new_height)
            width, new_width = max(width, new_width), min(width, new_width)
        shape = (height, width, (1, 3, 4)[number % 3])
        yield noise(random, shape, dtype), (new_height, new_width)


def check(preset: str, ours: Resizer) -> bool:
    theirs = PEERS[preset]
    if "nearest" in preset:
        wrong = list(wrong_picks(ours, theirs))
        print(f"{preset:22} {len(wrong)} of 65536 pairs of sizes differ", *wrong[:5], flush=True)
        return not wrong
    passed = True
    is_exact = preset.startswith("pillow") or preset == "opencv_linear"
    for dtype, limit in (("float32", 1e-4), ("uint8", 0 if is_exact else 1)):
        differences = [
            (
                np.abs(ours(picture, size) - theirs(picture, size).astype(float)).max(),
                picture.shape,
                size,
            )
            for picture, size in blending_cases(preset, dtype)
        ]
        over = sum(not difference[0] <= limit for difference in differences)
        worst, shape, size = max(differences)
        print(f"{preset:22} {dtype:8} {over} of {len(differences)} pictures differ;", end=" ")
        print(f"at most by {worst:.2g}, for {shape} to {size}", flush=True)
        passed &= over == 0
    return passed


def write_sample() -> None:
    """Each answer is named "PRESET SOURCE ROWS", after the source picture that it comes from."""
    random = np.random.default_rng(2)
    sample = {dtype: noise(random, (13, 11, 3), dtype) for dtype in ("float32", "uint8")}
    for preset, theirs in PEERS.items():
        if "nearest" in preset:
            cases = []
            # Sizes at which one library or another strays from exact arithmetic.
            for inputs, outputs in [
                (2, 7),
                (2, 41),
                (2, 82),
                (2, 98),
                (2, 141),
                (6, 34),
                (14, 46),
                (26, 22),
            ]:
                sample[f"ramp{inputs}"] = column(inputs)
                cases.append((f"ramp{inputs}", (outputs, 1)))
        else:
            sizes = [(5, 4)] if preset == "opencv_area" else [(5, 4), (17, 6), (7, 16)]
            cases = list(itertools.product(("float32", "uint8"), sizes))
        for source, size in cases:
            answer = theirs(sample[source], size)
            sample[f"{preset} {source} {size[0]}"] = np.ascontiguousarray(answer)
    safetensors.numpy.save_file(sample, SAMPLE, {"made with": versions()})


def versions() -> str:
    return f"PyTorch {torch.__version__}, OpenCV {cv2.__version__}, Pillow {PIL.__version__}"


def main() -> None:
    torch.set_num_threads(1)
    print(versions())
    if "--write-sample" in sys.argv:
        write_sample()
    bridge = ctypes.CDLL(sys.argv[1])
    chosen = [name for name in PEERS if name in sys.argv] or list(PEERS)
    failed = [name for name in chosen if not check(name, partial(weft, bridge, name))]
    sys.exit(f"These differ: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
