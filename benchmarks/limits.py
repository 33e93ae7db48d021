"""What it costs to refuse each compression bomb, in a new process."""

from benchmarks.timing import shown
from tests.support import bombs


def rows(bench):
    yield ["File", "Given as", "Size", "Refused in", "Peak memory"]
    for case in bombs.CASES:
        (found,) = bombs.under_cap([case])
        if not found["error"]:
            raise AssertionError(f"{case} was not refused")
        size, memory = f"{found['size'] / 1e3:,.0f} kB", f"{found['kb'] >> 10:,} MB"
        yield [*case, size, shown(found["seconds"]), memory]
