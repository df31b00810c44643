"""Stopwatches, and the table that each benchmark returns."""

import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

THREADS = 2
TREES = str(Path(sys.executable).with_name("trees"))


def time_once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best_time(work: Callable[[], object], runs: int = 5, budget: float = 3) -> float:
    """The best of some runs. No further run starts once they have taken `budget` seconds."""
    times = [time_once(work)]
    while len(times) < runs and sum(times) < budget:
        times.append(time_once(work))
    return min(times)


def run(*command: object, folder: Path | None = None, env: dict[str, str] | None = None) -> None:
    words = [str(word) for word in command]
    subprocess.run(
        words, cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def geometric_mean(ratios: Iterable[float]) -> float:
    logarithms = [math.log(ratio) for ratio in ratios]
    return math.exp(sum(logarithms) / len(logarithms))


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.3g} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.0f} µs"


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] + ["---:"] * (len(header) - 1), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
