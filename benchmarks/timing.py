"""Stopwatches, and the table that each benchmark returns."""

import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

THREADS = 2
PAUSE = 0.03  # seconds between rivals, in which the last one's idle threads stop spinning
TREES = str(Path(sys.executable).with_name("trees"))


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    output = work()
    return time.perf_counter() - start, output


def time_once(work: Callable[[], object]) -> float:
    return timed(work)[0]


def best_time(work: Callable[[], object], runs: int = 5, budget: float = 3) -> float:
    """The best of some runs. No further run starts once they have taken `budget` seconds."""
    times = [time_once(work)]
    while len(times) < runs and sum(times) < budget:
        times.append(time_once(work))
    return min(times)


def best_in_turns(works: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The rivals take turns, so that a slow spell of the machine falls on them all."""
    best = dict.fromkeys(works, math.inf)
    for _ in range(rounds):
        for name, work in works.items():
            time.sleep(PAUSE)
            best[name] = min(best[name], best_time(work, budget=0.05))
    return best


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
