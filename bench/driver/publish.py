"""Writes the tables and plots of docs/performance.md from the benchmarks' results."""

import argparse
import re
from pathlib import Path
from statistics import geometric_mean

import targets
from matplotlib.figure import Figure
from programs import NETWORK_WAYS, OURS
from report import Outcome, duration, outcome_of, rate
from results import Results

DOCS = Path(__file__).resolve().parents[2] / "docs"
# Each part of the page is rewritten only by results that hold some of its groups.
PART_OF_GROUP = {
    "networks": "networks",
    targets.ON_REQUEST: "networks",
    "replay": "fixed costs",
    "planning": "fixed costs",
    "transfers": "transfers",
    **dict.fromkeys(("convolutions", "random"), "convolutions"),
    **dict.fromkeys(("norms", "attention", "gathers", "scans"), "layers"),
    **dict.fromkeys(("pictures", "short_axes", "files"), "layers"),
}
TIMED_GROUPS = ("overheads", "compile", "upconv7", "replay", "planning")
TORCH_COLUMNS = {
    "PyTorch": ("torch", "torch_nchw"),
    "PyTorch, eager": ("torch_eager",),
    "`torch.compile`": ("torch_compile",),
}


def device_of(results: Results) -> str:
    return next(results.labels[name] for name in OURS if name in results.labels)


def merged(runs: list[Results]) -> Results:
    """Later runs replace earlier ones, problem by problem."""
    if len(devices := {device_of(run) for run in runs}) > 1:
        raise SystemExit(f"These results come from different devices: {', '.join(devices)}")
    total = Results(runs[-1].device, runs[-1].host, runs[-1].problems)
    for run in runs:
        total.labels |= run.labels
        for implementation, timings in run.timings.items():
            total.timings.setdefault(implementation, {}).update(timings)
    return total


def table(heading: list[str], rows: list[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def typical_speed(outcome: Outcome) -> str:
    seconds = geometric_mean(each.seconds for each in outcome.comparisons)
    if outcome.row.group in TIMED_GROUPS:
        return duration(seconds)
    problems = [each.problem for each in outcome.comparisons]
    flops = geometric_mean(p.flops for p in problems) if all(p.flops for p in problems) else 0
    return rate(flops, geometric_mean(p.bytes for p in problems), seconds)


def setting(outcomes: list[Outcome], results: Results) -> str:
    """One sentence on the machine, and on the versions of the peers in these rows."""
    device = device_of(results)
    machine = device if results.device == "gpu" else results.host + device.removeprefix("CPU")
    peers = [peer.implementation or "" for outcome in outcomes for peer in outcome.row.peers]
    labels = ", ".join(results.labels.get(name, "") for name in peers if name not in OURS)
    versions = ", ".join(dict.fromkeys(re.findall(r"[A-Za-z]+ \d+\.\d+", labels)))
    listed = " and ".join(versions.rsplit(", ", 1))
    return f"Measured on {machine}" + (f", against {listed}." if listed else ".")


def has_peer(outcome: Outcome) -> bool:
    """A stated time is a target, which the page leaves out."""
    return bool(outcome.ratios) and all(peer.implementation for peer in outcome.row.peers)


def ratio_table(outcomes: list[Outcome]) -> str:
    rows = []
    for outcome in outcomes:
        worst = f"{min(outcome.ratios):.2f}" if len(outcome.ratios) > 1 else ""
        title = outcome.row.title + ("" if outcome.is_complete else " (in part)")
        ratios = ["", "", ""]
        if has_peer(outcome):
            ratios = [outcome.row.against, f"**{outcome.mean:.2f}**", worst]
        rows.append([title, typical_speed(outcome), *ratios])
    return table(["Work", "weft", "Against", "Ratio", "Worst shape"], rows)


def network_tables(results: Results) -> list[str]:
    def time_of(name: str, *implementations: str) -> str:
        times = [t for each in implementations if (t := results.timing(each, name).seconds)]
        return duration(min(times)) if times else ""

    peers = {title: each for title, each in TORCH_COLUMNS.items() if each[0] in results.timings}
    times, plans = [], []
    for name, timing in results.timings["compiled"].items():
        _, element, _, network = name.split("/")
        title = f"{network}, {'half' if element == 'f16' else 'float'}"
        ours = [time_of(name, way) for way in NETWORK_WAYS]
        times.append([title, *ours, *(time_of(name, *each) for each in peers.values())])
        counts = [results.timing(way, name).counters.get("launches") for way in NETWORK_WAYS]
        launches = [f"{count:.0f}" if count else "-" for count in counts]
        memory = f"{timing.counters['temporary_bytes'] / 2**20:.1f} MiB"
        first_call = duration(timing.counters["first_call_ms"] / 1e3)
        plans.append([title, " / ".join(launches), memory, first_call])
    launches_heading = "Launches: NCHW / channels-last / compiled"
    return [
        table(["Network", "Plain, NCHW", "Plain, channels-last", "Compiled", *peers], times),
        table(["Network", launches_heading, "Compiled: temporaries", "First call"], plans),
    ]


def scaling_table(outcome: Outcome, results: Results) -> str:
    rows = []
    for name in (each.problem.name for each in outcome.comparisons):
        both = [results.timing("weft", size) for size in (name.replace("x10", "x1"), name)]
        times = [duration(timing.seconds or 0) for timing in both]
        memory = [f"{timing.counters['scratch_bytes'] / 2**20:.1f} MiB" for timing in both]
        rows.append([f"`{name.rpartition('/')[2]}`", *times, *memory])
    return table(["Work", "Time", "At ten times", "Peak scratch", "At ten times"], rows)


def plot(outcomes: list[Outcome], path: Path) -> None:
    figure = Figure(figsize=(9, 1 + 0.26 * len(outcomes)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(1, color="black", linewidth=0.8)
    for y, outcome in enumerate(outcomes):
        shapes = axes.scatter(outcome.ratios, [y] * len(outcome.ratios), 10, "#7aa6d2", alpha=0.6)
        mean = axes.scatter([outcome.mean], [y], 36, "#12467a", marker="D")
    axes.set_yticks(
        range(len(outcomes)), [f"{o.row.title} / {o.row.against}" for o in outcomes], fontsize=8
    )
    axes.set_ylim(len(outcomes) - 0.4, -0.6)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("their time over weft's (right of 1: weft is faster)")
    axes.grid(alpha=0.25)
    figure.legend(
        [shapes, mean],
        ["one shape", "geometric mean"],
        loc="outside upper right",
        ncols=2,
        frameon=False,
    )
    figure.savefig(path, dpi=110)


def operation_figures(outcomes: list[Outcome], results: Results) -> list[str]:
    scaling = [outcome for outcome in outcomes if outcome.row.group == "scaling"]
    outcomes = [outcome for outcome in outcomes if outcome not in scaling]
    picture = f"images/performance-{results.device}.png"
    (DOCS / "images").mkdir(exist_ok=True)
    figures = [ratio_table(outcomes)]
    if plotted := [each for each in outcomes if has_peer(each) and len(each.ratios) > 1]:
        plot(plotted, DOCS / picture)
        figures.append(f"![The ratio of each shape]({picture})")
    return figures + [scaling_table(outcome, results) for outcome in scaling]


def parts_of_page(results: Results) -> dict[str, str]:
    shown: dict[str, list[Outcome]] = {}
    for row in targets.GPU if results.device == "gpu" else targets.CPU:
        if row.published and (outcome := outcome_of(row, results)).comparisons:
            shown.setdefault(PART_OF_GROUP.get(row.group, "figures"), []).append(outcome)
    parts = {}
    for part, outcomes in shown.items():
        if part == "networks":
            means = [each for each in outcomes if each.row.subject == "compiled" and has_peer(each)]
            figures = [ratio_table(means), *network_tables(results)]
        elif part == "figures":
            figures = operation_figures(outcomes, results)
        else:
            figures = [ratio_table(outcomes)]
        parts[part] = "\n\n".join([setting(outcomes, results), *figures])
    return parts


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench --publish", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="results; later ones replace earlier")
    runs = [Results.load(path) for path in parser.parse_args().files]
    page = DOCS / "performance.md"
    text = page.read_text()
    for device in {run.device for run in runs}:
        results = merged([run for run in runs if run.device == device])
        if failures := results.failures():
            parser.exit(1, "These results hold failures:\n" + "\n".join(failures) + "\n")
        for part, figures in parts_of_page(results).items():
            start, end = f"<!-- {device} {part} -->\n", f"<!-- end of {device} {part} -->"
            before, _, after = re.split(f"{start}(.*){end}", text, flags=re.DOTALL)
            text = f"{before}{start}{figures}\n{end}{after}"
    page.write_text(text)


if __name__ == "__main__":
    main()
