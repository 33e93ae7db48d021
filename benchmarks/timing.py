import os
import statistics
import time
from contextlib import contextmanager


def median_seconds(function, repeats=5):
    """After one call that is not timed."""
    function()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def shown(seconds):
    if seconds is None:
        return "–"
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def beside(ours, theirs):
    return [shown(ours), shown(theirs), f"{theirs / ours:,.0f}×" if theirs else "–"]


@contextmanager
def one_core():
    """Pin this process's threads and its children, where the system can."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    allowed = os.sched_getaffinity(0)

    def pin(cores):
        for thread in os.listdir("/proc/self/task"):  # noqa: PTH208
            os.sched_setaffinity(int(thread), cores)

    pin({min(allowed)})
    try:
        yield
    finally:
        pin(allowed)
