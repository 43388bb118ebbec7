"""Puts the portable kernels through GPU compilers. scripts/compile-kernels has the usage."""

import argparse
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

KERNELS = Path(__file__).resolve().parents[2] / "include/weft/opencl"
# These hold inline PTX, or serve only what does.
TENSOR_CORE_FILES = re.compile(
    r"(by_)?(wg)?mma.*|copies|teams|(warp|double)_sums|swizzled_tile|tensor_cores|online_softmax"
    r"|halo_(tile|reader)|half_chunk|bulk_reader|tensor_map"
)
# These are run for their answer, and so never described.
UNDESCRIBED_FILES = {"probe", "find_non_finite"}
CLANG = ["clang-15", "-x", "cl", "-cl-std=CL1.2", "-O3", "-w", "-S"]


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stdout + done.stderr)
    return done.stdout + done.stderr


def number(pattern: str, text: str) -> int:
    found = re.search(pattern, text)
    if found is None:
        raise RuntimeError(f"the compiler did not say '{pattern}'")
    return int(found[1])


# Each of these gives the bytes that a kernel keeps in memory, for want of registers.
def compile_for_amd(source: Path, target: str) -> int:
    libraries = "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"
    machine = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={target}"]
    assembly = output_of(*CLANG, *machine, libraries, source, "-o", "-")
    return number(r"\.private_segment_fixed_size: (\d+)", assembly)


def compile_for_intel(source: Path, target: str) -> int:
    folder = source.with_suffix(f".{target}")
    options = ["-device", target, "--format", "zebin", "-out_dir", str(folder)]
    output_of("ocloc", "compile", "-file", source, *options)
    notes = next(folder.glob("*.bin")).read_bytes().decode("latin-1")
    number(r"simd_size: +(\d+)", notes)  # or else the notes are in a form that is not known here
    return sum(
        map(int, re.findall(r"usage: +(?:spill_fill|private|single)_space\s+size: +(\d+)", notes))
    )


def compile_for_nvidia(source: Path, target: str) -> int:
    ptx = source.with_suffix(".ptx")
    if not ptx.exists():
        library = [
            "-Xclang",
            "-mlink-builtin-bitcode",
            "-Xclang",
            "/usr/lib/clc/nvptx64--nvidiacl.bc",
        ]
        output_of(
            *CLANG, "-target", "nvptx64--nvidiacl", "-march=sm_80", *library, source, "-o", ptx
        )
    report = output_of("ptxas", "-v", f"-arch={target}", ptx, "-o", source.with_suffix(".cubin"))
    return number(r"(\d+) bytes stack frame", report)


VENDORS = {
    "amd": (compile_for_amd, ["gfx906", "gfx1030"]),
    "intel": (compile_for_intel, ["skl", "tgllp", "dg2"]),
    "nvidia": (compile_for_nvidia, ["sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"]),
}


def sources_for(printer: str, vendor: str) -> list[str]:
    text = re.sub(r"(?m)^//// .*\n", "", output_of(printer, vendor))
    sources = list(dict.fromkeys(re.split(r"(?m)^(?=typedef \w+ offset_t;$)", text)[1:]))
    for file in sorted(KERNELS.rglob("*.cl")):
        if TENSOR_CORE_FILES.fullmatch(file.stem) or file.stem in UNDESCRIBED_FILES:
            continue
        if file.read_text().removeprefix('R"CL(').removesuffix(')CL"\n') not in text:
            sys.exit(f"print_kernels.cpp asks for no kernel that is made of {file.name}")
    return sources


def name_of(source: str) -> str:
    name = re.findall(r"#define KERNEL .* void (\w+)", source)[0]
    tile = "x".join(re.findall(r"#define TILE_[MNK] (\d+)", source))
    return f"{name} {tile}".strip()


def check(source: Path, vendor: str, targets: list[str]) -> bool:
    name = name_of(source.read_text())
    passes = True
    for target in targets:
        try:
            spilled = VENDORS[vendor][0](source, target)
        except RuntimeError as failure:
            print(f"FAILED: {name} does not compile for {target}: {source}\n{failure}", flush=True)
            return False
        if spilled > 0:
            is_tile = "gemm" in name
            passes &= not is_tile
            verdict = "FAILED" if is_tile else "note"
            print(f"{verdict}: {name} spills {spilled} bytes on {target}: {source}", flush=True)
    return passes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--printer", required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--kernels", default="")
    parser.add_argument("targets", nargs="*")
    asked = parser.parse_args()
    known = [target for _, targets in VENDORS.values() for target in targets]
    if not set(asked.targets) <= set(known):
        sys.exit(f"the targets are {' '.join(known)}")

    folder = Path(tempfile.mkdtemp(prefix="weft-kernels-"))
    work = []
    for vendor, (_, offered) in VENDORS.items():
        targets = [target for target in offered if target in (asked.targets or known)]
        for index, text in enumerate(sources_for(asked.printer, vendor) if targets else []):
            if re.search(asked.kernels, name_of(text)):
                source = folder / f"{vendor}_{index}.cl"
                source.write_text(text)
                work.append((source, vendor, targets))
    with ThreadPoolExecutor(asked.jobs) as pool:
        verdicts = list(pool.map(lambda each: check(*each), work))
    print(f"{len(verdicts)} programs, {verdicts.count(False)} failed; they are in {folder}")
    sys.exit(0 if verdicts and all(verdicts) else 1)


if __name__ == "__main__":
    main()
