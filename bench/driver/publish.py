"""Writes the tables and plots of docs/performance.md from the benchmarks' results."""

import argparse
import re
from pathlib import Path
from statistics import geometric_mean

import targets
from matplotlib.figure import Figure
from report import Outcome, conditions, duration, outcome_of, rate
from results import Results

DOCS = Path(__file__).resolve().parents[2] / "docs"


def merged(runs: list[Results]) -> Results:
    """Later runs replace earlier ones, problem by problem."""
    if len(devices := {run.labels["weft"] for run in runs if "weft" in run.labels}) > 1:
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
    if outcome.row.group in ("overheads", "compile", "network"):
        return duration(seconds)
    problems = [each.problem for each in outcome.comparisons]
    flops = geometric_mean(p.flops for p in problems) if all(p.flops for p in problems) else 0
    return rate(flops, geometric_mean(p.bytes for p in problems), seconds)


def ratio_table(outcomes: list[Outcome]) -> str:
    rows = []
    for outcome in outcomes:
        worst = f"{min(outcome.ratios):.2f}" if len(outcome.ratios) > 1 else ""
        target = ": ".join(text for text in (outcome.goal, outcome.verdict) if text)
        names = [outcome.row.title, typical_speed(outcome), outcome.row.against]
        rows.append([*names, f"**{outcome.mean:.2f}**", worst, target])
    return table(["Work", "weft", "Against", "Ratio", "Worst shape", "Target"], rows)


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
        target = axes.scatter([outcome.row.target or float("nan")], [y], 110, "#c8401e", marker="|")
    axes.set_yticks(
        range(len(outcomes)), [f"{o.row.title} / {o.row.against}" for o in outcomes], fontsize=8
    )
    axes.set_ylim(len(outcomes) - 0.4, -0.6)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("their time over weft's (right of 1: weft is faster)")
    axes.grid(alpha=0.25)
    figure.legend(
        [shapes, mean, target],
        ["one shape", "geometric mean", "target"],
        loc="outside upper right",
        ncols=3,
        frameon=False,
    )
    figure.savefig(path, dpi=110)


def section(results: Results) -> str:
    rows = targets.GPU if results.device == "gpu" else targets.CPU
    outcomes = [outcome for row in rows if (outcome := outcome_of(row, results)).ratios]
    scaling = [outcome for outcome in outcomes if outcome.row.group == "scaling"]
    outcomes = [outcome for outcome in outcomes if outcome not in scaling]
    picture = f"images/performance-{results.device}.png"
    (DOCS / "images").mkdir(exist_ok=True)
    plot([outcome for outcome in outcomes if len(outcome.ratios) > 1] or outcomes, DOCS / picture)
    parts = [
        f"{conditions(results)}.",
        ratio_table(outcomes),
        f"![The ratio of each shape]({picture})",
    ]
    return "\n\n".join(parts + [scaling_table(outcome, results) for outcome in scaling])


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
        start, end = f"<!-- {device} figures -->\n", f"<!-- end of {device} figures -->"
        before, _, after = re.split(f"{start}(.*){end}", text, flags=re.DOTALL)
        text = f"{before}{start}{section(results)}\n{end}{after}"
    page.write_text(text)


if __name__ == "__main__":
    main()
