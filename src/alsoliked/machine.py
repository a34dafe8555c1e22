"""What this machine offers: threads to spread blocks over, and memory to stay within."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from alsoliked.errors import LimitError

Job = TypeVar("Job")
Result = TypeVar("Result")


def thread_count(threads: int | None) -> int:
    if threads:
        return threads
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def in_order(
    work: Callable[[Job], Result], jobs: Iterable[Job], threads: int | None
) -> Iterator[Result]:
    """Yield `work(job)` for each job, running a few ahead on threads.

    The pool lives for this call alone, so a fork never inherits one.
    """
    jobs = iter(jobs)
    first = list(islice(jobs, 2))
    count = thread_count(threads) if len(first) > 1 else 1
    if count == 1:
        yield from map(work, chain(first, jobs))
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(count)
    try:
        running: deque[Future[Result]] = deque()
        for job in chain(first, jobs):
            running.append(pool.submit(work, job))
            if len(running) > 2 * count:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def at_once(jobs: Iterable[Callable[[], Result]], threads: int | None) -> list[Result]:
    return list(in_order(lambda job: job(), jobs, threads))


def ahead(results: Iterator[Result], threads: int | None) -> Iterator[Result]:
    """The same results, none of which is None, each made while the one before is being used."""
    if thread_count(threads) == 1:
        yield from results
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, results, None)
        while (result := coming.result()) is not None:
            coming = pool.submit(next, results, None)
            yield result


@cache
def memory() -> float:
    """The bytes that this process may use: the least of RAM, its container's cap and its ulimit."""
    caps = [float("inf")]
    if sys.platform != "win32":
        import resource

        caps.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        caps += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
        with suppress(OSError, ValueError):
            caps.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(cap for cap in caps if cap > 0)


def require_memory(size: float, what: str, cure: str) -> None:
    """Refuse at once what would take most of the memory."""
    if size > 2**26 and size > 0.7 * memory():
        raise LimitError(
            f"{what} could take {size / 1e9:,.1f} GB, and this process has "
            f"{memory() / 1e9:,.1f} GB. {cure}"
        )
