"""Pillow's antialiased resize."""

import harness
import numpy as np
import PIL
from PIL import Image

FILTERS = {"smooth_linear": Image.Resampling.BILINEAR, "smooth_cubic": Image.Resampling.BICUBIC}


def prepare(problem: harness.Record, _name: str) -> harness.Job:
    source = problem["inputs"][0]
    pixels = harness.values_of(source, np.arange).astype(np.uint8)
    picture = Image.fromarray(pixels.reshape(*source["shape"][2:], 3))
    height, width = problem["output"]["shape"][2:]

    def run() -> Image.Image:
        return picture.resize((width, height), FILTERS[problem["operation"]])

    def read(indices: list[list[int]]) -> list[float]:
        result = np.asarray(run())
        return [float(result[y, x, channel]) for _, channel, y, x in indices]

    return harness.Job(run, read)


if __name__ == "__main__":
    harness.main(prepare, f"Pillow {PIL.__version__}")
