"""Times weft beside its peers, and prints the peers' times over weft's."""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import report
import targets
from bundle import make_bundle
from programs import OURS, Batch, Programs, program_for
from results import Problem, Results


def parse_arguments() -> argparse.Namespace:
    def groups(rows: list[targets.Row]) -> str:
        return " ".join(dict.fromkeys(row.group for row in rows))

    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("groups", nargs="*", help=f"CPU: {groups(targets.CPU)}. GPU: {groups(targets.GPU)}")
    add("--gpu", action="store_true", help="measure OpenCL instead of the CPU")
    add("--only", default="", metavar="REGEX", help="the problems to time, such as f32_nchw/unet")
    add("--alone", action="store_true", help="time weft without its peers")
    add("--peers-from", type=Path, metavar="FILE", help="--alone, against an earlier run's peers")
    add("--time", type=float, metavar="SECONDS", help="the least time for each problem")
    add("--repeat", type=int, default=1, metavar="N", help="run N times; the median counts")
    add("--output", type=Path, metavar="FILE", help="default: results.json in the build folder")
    add("--summary", action="store_true", help="leave out the line for each shape")
    add("--build-only", action="store_true", help="build what the run needs, and stop")
    add("--bundle", type=Path, metavar="FOLDER", help="pack the GPU run for another machine")
    add("--folder", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    arguments.gpu |= arguments.bundle is not None
    arguments.alone |= arguments.peers_from is not None
    known = targets.GPU if arguments.gpu else targets.CPU
    if unknown := set(arguments.groups) - {row.group for row in known}:
        parser.error(f"there is no group {unknown.pop()}; choose from {groups(known)}")
    chosen = set(arguments.groups) or {row.group for row in known} - {targets.ON_REQUEST}
    arguments.rows = [row for row in known if row.group in chosen]
    return arguments


def plan(arguments: argparse.Namespace, problems: dict[str, Problem]) -> list[Batch]:
    """Batches in the rows' order, so that weft and its peers are timed close together."""
    batches: dict[tuple[str, str, str], set[str]] = {}

    def add(implementation: str | None, name: str) -> None:
        if implementation is None or (arguments.alone and implementation not in OURS):
            return
        program = program_for(implementation, problems[name])
        # Peak memory is a figure of the whole process. On a GPU, processes are slow to start.
        family = name.split("/")[0]
        apart = name if family == "scaling" else "" if arguments.gpu else family
        batches.setdefault((implementation, program, apart), set()).add(name)

    for row in arguments.rows:
        for name in problems:
            if row.covers(name) and re.search(arguments.only, name):
                add(row.subject, name)
                for peer in row.peers:
                    add(peer.implementation, peer.problem(name))
    return [
        Batch(implementation, program, tuple(name for name in problems if name in names))
        for (implementation, program, _), names in batches.items()
    ]


def host_name() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def choose_device(gpu: bool) -> None:
    if not gpu:
        os.environ["WEFT_DEVICE"] = "cpu"
        return
    os.environ.setdefault("WEFT_DEVICE", "opencl")
    # Containers often have NVIDIA's OpenCL driver without the file that registers it.
    if shutil.which("nvidia-smi") and not Path("/etc/OpenCL/vendors/nvidia.icd").exists():
        os.environ.setdefault("OCL_ICD_FILENAMES", "libnvidia-opencl.so.1")


def fill_program_cache(programs: Programs, batches: list[Batch]) -> None:
    """Building kernels takes longer than timing them, and drivers keep what they have built."""
    share = 12
    parts = [
        batch.of(batch.problems[first : first + share])
        for batch in batches
        if batch.implementation in OURS
        for first in range(0, len(batch.problems), share)
    ]
    if len(parts) > 1:
        start = time.monotonic()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda part: programs.run(part, 1e-9), parts))
        print(f"building kernels: {time.monotonic() - start:.1f} s", file=sys.stderr)


def measure(
    arguments: argparse.Namespace, programs: Programs, batches: list[Batch], results: Results
) -> None:
    choose_device(arguments.gpu)
    if arguments.gpu and (os.cpu_count() or 1) >= 8:
        fill_program_cache(programs, batches)
    least_time = arguments.time or (0.005 if arguments.gpu else 0.05)
    for batch in batches * arguments.repeat:
        start = time.monotonic()
        for name, timing in programs.run(batch, least_time).items():
            results.record(batch.implementation, name, timing)
        results.labels |= programs.labels
        results.save(arguments.output or arguments.folder / "results.json")
        family = batch.problems[0].split("/")[0]
        print(
            f"{batch.implementation}, {family}: {time.monotonic() - start:.1f} s", file=sys.stderr
        )


def main() -> int:
    arguments = parse_arguments()
    programs = Programs(arguments.folder / "programs")
    programs.build(["describe"])
    results = Results("gpu" if arguments.gpu else "cpu", host_name(), programs.problems())
    batches = plan(arguments, results.problems)
    if not batches:
        sys.exit(f"no problem in these groups matches '{arguments.only}'")
    compiled = sorted({batch.program for batch in batches if programs.is_compiled(batch.program)})
    programs.build(compiled)
    if arguments.bundle:
        make_bundle(programs, ["describe", *compiled], arguments.bundle)
    if arguments.bundle or arguments.build_only:
        return 0

    if arguments.peers_from:
        earlier = Results.load(arguments.peers_from).timings
        results.timings = {name: earlier[name] for name in earlier if name not in OURS}
        results.host += f"; the peers' times are from {arguments.peers_from}"
    for program in sorted({batch.program for batch in batches if not programs.can_run(batch)}):
        print(f"{program} is left out: it was not built", file=sys.stderr)
    measure(arguments, programs, [batch for batch in batches if programs.can_run(batch)], results)

    outcomes = [report.outcome_of(row, results) for row in arguments.rows]
    if not arguments.summary:
        report.print_shapes(outcomes, results)
    report.print_summary(outcomes, results)
    return 1 if results.failures() else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as failure:
        sys.exit(f"{failure.cmd[0]} failed")
