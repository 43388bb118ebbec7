"""Checks and times Python peers as common/harness.cpp does, and reports in the same form.

A peer reads the problems and their answers, as `describe` prints them, from standard input. Its
arguments are the implementation's name, the least time to spend on a problem, and the output file.
"""

import json
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Record = dict[str, Any]
FEWEST_ROUNDS = 3
WARM_UP = 0.1 if os.environ.get("WEFT_DEVICE", "cpu") == "cpu" else 0.003


@dataclass
class Job:
    """`run` makes `calls` calls and waits for them; `read` gives the output at some indices."""

    run: Callable[[], object]
    read: Callable[[list[list[int]]], list[float]]
    calls: int = 1


def values_of(operand: Record, arange: Callable[[int], Any]) -> Any:
    """The values of common/operand.cpp in memory order, as a NumPy or PyTorch array."""
    mask = 0xFFFFFFFF
    bits = (arange(math.prod(operand["shape"])) + operand["seed"] * 0x10000019) & mask
    for _ in range(2):
        bits = ((bits ^ (bits >> 16)) * 0x45D9F3B) & mask
    bits >>= 8
    if operand["type"] == "u8":
        return 64 + (bits >> 17)
    if operand["type"] == "f16":
        return ((bits >> 13) - 1024) * (2.0**-10 * operand["scale"])
    return (bits - (1 << 23)) * (2.0**-23 * operand["scale"])


def measure(problem: Record, job: Job, least_time: float) -> float:
    job.run()
    got = job.read(problem["indices"])
    for index, value, right in zip(problem["indices"], got, problem["values"], strict=True):
        if not abs(value - right) <= problem["allowed_error"]:
            raise RuntimeError(f"wrong value at {index}: {value} for {right}")
    warm = time.perf_counter() + WARM_UP
    while time.perf_counter() < warm:
        job.run()
    rounds: list[float] = []
    while len(rounds) < FEWEST_ROUNDS or sum(rounds) < least_time:
        start = time.perf_counter()
        job.run()
        rounds.append(time.perf_counter() - start)
    return statistics.median(rounds) / job.calls


def main(prepare: Callable[[Record, str], Job], label: str) -> None:
    name, least_time, path = sys.argv[1:]
    with open(path, "w") as output:
        print('{"benchmarks": [', file=output)
        for problem in map(json.loads, sys.stdin.readlines()):
            report: Record = {"name": f"{problem['name']}/{name}/manual_time", "label": label}
            try:
                report["seconds"] = measure(problem, prepare(problem, name), float(least_time))
            except RuntimeError as failure:
                report["error_message"] = str(failure).splitlines()[0]
            print(json.dumps(report), file=output, flush=True)
