"""Problems, and the times that were measured on them."""

import json
import statistics
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path


@dataclass(frozen=True)
class Problem:
    name: str
    operation: str
    flops: float = 0
    bytes: float = 0


@dataclass
class Timing:
    seconds: float | None = None
    error: str | None = None
    counters: dict[str, float] = field(default_factory=dict)
    runs: list[float] = field(default_factory=list)


@dataclass
class Results:
    device: str  # "cpu" or "gpu"
    host: str
    problems: dict[str, Problem] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    # By implementation, then by problem.
    timings: dict[str, dict[str, Timing]] = field(default_factory=dict)

    def timing(self, implementation: str, problem: str) -> Timing:
        return self.timings.get(implementation, {}).get(problem, Timing())

    def record(self, implementation: str, problem: str, new: Timing) -> None:
        """Of several runs the median counts, but a failure is never forgotten."""
        old = self.timing(implementation, problem)
        if old.error:
            return
        if new.seconds is not None:
            runs = [*old.runs, new.seconds]
            new = replace(new, seconds=statistics.median(runs), runs=runs)
        self.timings.setdefault(implementation, {})[problem] = new

    def failures(self) -> list[str]:
        return [
            f"{implementation} on {problem}: {timing.error}"
            for implementation, timings in self.timings.items()
            for problem, timing in timings.items()
            if timing.error
        ]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)))

    @staticmethod
    def load(path: Path) -> "Results":
        results = Results(**(saved := json.loads(path.read_text())))
        results.problems = {name: Problem(**fields) for name, fields in saved["problems"].items()}
        results.timings = {
            implementation: {name: Timing(**fields) for name, fields in timings.items()}
            for implementation, timings in saved["timings"].items()
        }
        return results
