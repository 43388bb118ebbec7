"""Packs the GPU benchmarks into a folder that runs on another machine."""

import re
import shutil
import subprocess
from pathlib import Path

from programs import BENCH, Programs

# The other machine has its own C++, OpenCL and CUDA libraries.
CARRIED_LIBRARY = re.compile(r"(lib(?:benchmark|clblast)\S*) => (/\S+)")

RUN = """#!/usr/bin/env bash
# Takes the arguments of scripts/bench; see --help.
here=$(cd "$(dirname "$0")" && pwd)
export LD_LIBRARY_PATH=$here/programs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
exec python3 "$here/driver/main.py" --folder "$here" --gpu "$@"
"""


def make_bundle(programs: Programs, names: list[str], bundle: Path) -> None:
    folder = bundle / "programs"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(programs.folder / "build.json", folder)
    for name in names:
        program = programs.folder / name
        subprocess.run(["strip", "-o", folder / name, program], check=True)
        for library, path in CARRIED_LIBRARY.findall(
            subprocess.check_output(["ldd", program], text=True)
        ):
            shutil.copy(path, folder / library)
    for scripts in ("driver", "peers/python"):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(BENCH / scripts, bundle / scripts, ignore=ignored, dirs_exist_ok=True)
    (bundle / "run").write_text(RUN)
    (bundle / "run").chmod(0o755)
    print(f"Copy {bundle} to the machine with the GPU, and start its `run` there.")
