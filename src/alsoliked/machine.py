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

_ROWS_WORTH_A_THREAD = 100_000
_GROUPS = Path("/sys/fs/cgroup")
_OWN_GROUPS = Path("/proc/self/cgroup")


def thread_count(threads: int | None) -> int:
    if threads:
        return threads
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def is_worth_threads(rows: int) -> bool:
    """Whether one pass over so many rows takes longer than starting a thread."""
    return rows > _ROWS_WORTH_A_THREAD


def threads_for(rows: int, threads: int | None) -> int | None:
    return threads if is_worth_threads(rows) else 1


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
    import psutil

    caps = [psutil.virtual_memory().total, *_control_group_caps()]
    if sys.platform != "win32":
        import resource

        caps += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min(cap for cap in caps if cap > 0)


def _control_group_caps() -> Iterator[int]:
    """The caps of this process's Linux control group and of those above it, in versions 1 and 2."""
    groups = {""}
    with suppress(OSError):
        for line in _OWN_GROUPS.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                group = Path(name.lstrip("/"))
                groups.update(map(str, [group, *group.parents]))
    for name in groups:
        for file in (Path(name, "memory.max"), Path("memory", name, "memory.limit_in_bytes")):
            with suppress(OSError, ValueError):  # There is no such group, or its cap is "max".
                yield int((_GROUPS / file).read_text())


def require_memory(size: float, what: str, cure: str) -> None:
    """Refuse at once what would take most of the memory."""
    if size > 2**26 and size > 0.7 * memory():
        raise LimitError(
            f"{what} could take {size / 1e9:,.1f} GB, and this process has "
            f"{memory() / 1e9:,.1f} GB. {cure}"
        )
