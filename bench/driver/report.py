"""Turns measured times into ratios, and prints them."""

from dataclasses import dataclass
from statistics import geometric_mean

from results import Problem, Results
from targets import Row


@dataclass(frozen=True)
class Comparison:
    problem: Problem
    seconds: float
    peer: str = ""
    ratio: float | None = None


@dataclass(frozen=True)
class Outcome:
    row: Row
    comparisons: list[Comparison]
    is_complete: bool  # every shape was timed, against every peer

    @property
    def ratios(self) -> list[float]:
        return [each.ratio for each in self.comparisons if each.ratio is not None]

    @property
    def mean(self) -> float:
        return geometric_mean(self.ratios)

    @property
    def goal(self) -> str:
        mean = [f"{self.row.target:g}"] if self.row.target else []
        each = [f"each {self.row.floor:g}"] if self.row.floor else []
        return ", ".join(mean + each)

    @property
    def verdict(self) -> str:
        if not self.is_complete:
            return "partial"
        if not self.goal:
            return ""
        met = self.mean >= (self.row.target or 0) and min(self.ratios) >= (self.row.floor or 0)
        return "met" if met else "missed"


def peer_times(row: Row, problem: Problem, results: Results) -> dict[str, float]:
    times = {}
    for peer in row.peers:
        theirs = results.problems[peer.problem(problem.name)]
        seconds = (
            results.timing(peer.implementation, theirs.name).seconds if peer.implementation else 0
        )
        if seconds is not None:
            times[peer.label] = peer.adjust(seconds, theirs, problem)
    return times


def outcome_of(row: Row, results: Results) -> Outcome:
    comparisons, is_complete = [], True
    for problem in (each for each in results.problems.values() if row.covers(each.name)):
        seconds = results.timing(row.subject, problem.name).seconds
        times = peer_times(row, problem, results)
        is_complete &= seconds is not None and len(times) == len(row.peers)
        if seconds is not None and times:
            fastest = min(times, key=times.__getitem__)
            comparisons.append(Comparison(problem, seconds, fastest, times[fastest] / seconds))
        elif seconds is not None:
            comparisons.append(Comparison(problem, seconds))
    return Outcome(row, comparisons, is_complete)


def duration(seconds: float) -> str:
    scale, unit = next(
        (s, u)
        for s, u in ((1e9, "ns"), (1e6, "µs"), (1e3, "ms"), (1, "s"))
        if seconds * s < 999.5 or s == 1
    )
    return f"{seconds * scale:.3g} {unit}"


def rate(flops: float, moved: float, seconds: float) -> str:
    amount, unit = (flops, "GFLOP/s") if flops else (moved, "GB/s")
    billions = amount / seconds / 1e9
    return f"{billions:,.{0 if billions >= 100 else 1}f} {unit}" if amount else ""


def print_shapes(outcomes: list[Outcome], results: Results) -> None:
    """One line for each time of weft's, with its ratio in every row that it is part of."""
    lines: dict[tuple[str, str], str] = {}
    for outcome in outcomes:
        subject = outcome.row.subject
        for each in outcome.comparisons:
            name = each.problem.name + ("" if subject == "weft" else f" ({subject})")
            counters = results.timing(subject, each.problem.name).counters
            speed = rate(each.problem.flops, each.problem.bytes, each.seconds)
            start = f"{name:<52}{duration(each.seconds):>8}{speed:>18}"
            start += "".join(f"  {key} {value:,.0f}" for key, value in counters.items())
            line = lines.setdefault((subject, name), start)
            if each.ratio is not None and (ratio := f"  {each.ratio:.2f} {each.peer}") not in line:
                lines[subject, name] += ratio
    print("\n".join(lines.values()))


def conditions(results: Results) -> str:
    """The machine, the peers' versions, and the rates that some ratios refer to."""
    limits = [
        f"{name.rpartition('/')[2]} {rate(work.flops, work.bytes, timing.seconds)}"
        for timings in results.timings.values()
        for name, timing in timings.items()
        if (work := results.problems[name]).name.startswith("machine/") and timing.seconds
    ]
    return "; ".join([results.host, *dict.fromkeys(results.labels.values()), *limits])


def print_summary(outcomes: list[Outcome], results: Results) -> None:
    print("\n" + conditions(results))
    print(f"\n{'Work':<47}{'Against':<26}{'weft':>8}{'Ratio':>7}{'Worst':>7}  Target")
    for outcome in outcomes:
        if not outcome.comparisons:
            continue
        typical = duration(geometric_mean(each.seconds for each in outcome.comparisons))
        ratios = f"{outcome.mean:7.2f}{min(outcome.ratios):7.2f}" if outcome.ratios else " " * 14
        row = outcome.row
        figures = f"{row.title:<47}{row.against:<26}{typical:>8}{ratios}"
        print(f"{figures}  {outcome.goal:<16}{outcome.verdict}")
    for failure in results.failures():
        print("FAILED:", failure)
