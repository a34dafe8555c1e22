"""Timing, running a contender in a process of its own, and printing a table."""

import math
import multiprocessing
import os
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

THREADS = len(os.sched_getaffinity(0))


def best_time(work, repeats=3, patience=20):
    """The least of a few timings; fewer once they have taken `patience` seconds."""
    times = []
    while len(times) < repeats and sum(times) < patience:
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
        del result
    return min(times)


def per_call(call, arguments):
    """Microseconds a call, over many different arguments."""
    call(arguments[0])

    def run():
        for argument in arguments:
            call(argument)

    return best_time(run, patience=3) / len(arguments) * 1e6


def peak_megabytes(process="self"):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process}/status").read_text())[1]) / 1024


def alone(function, *arguments):
    """Call a function in a fresh process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def geometric_mean(ratios):
    return math.prod(ratios) ** (1 / len(ratios))


def heading(title, *columns):
    print(
        f"\n## {title}\n\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}", flush=True
    )


def row(*cells):
    def shown(cell):
        if not isinstance(cell, float):
            return str(cell)
        return f"{cell:,.0f}" if cell >= 100 else f"{cell:#.3g}"

    print(f"| {' | '.join(map(shown, cells))} |", flush=True)
