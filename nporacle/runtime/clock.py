"""Processor time, which other load on the machine does not change."""

import resource
import time
from contextlib import suppress

import psutil

__all__ = ["cpu_seconds"]


def cpu_seconds(*, with_living: bool = True) -> float:
    """What this process and its descendants have used.

    Those still living are known to a hundredth of a second only, and finding them takes about a millisecond. To time
    something short, leave them out.
    """
    total = time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with suppress(psutil.Error):
        for descendant in psutil.Process().children(recursive=True) if with_living else ():
            with suppress(psutil.Error):
                total += sum(descendant.cpu_times()[:4])
    return total
