"""Time the transform beside boofun's, on the same random tables. Needs `pip install boofun`.

boofun's `fourier()` is what its users call, but that does not reach its compiled kernel, so both are timed.
"""

import time

import boofun
import numpy as np
from boofun.core.optimizations import fast_walsh_hadamard_numba

import nporacle as npo

MOST_PLAIN_INPUTS = 20


def best(transform, repeats):
    """The result, and the least CPU milliseconds of several runs, which leaves out compilation."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = transform()
        times.append(time.process_time() - start)
    return result, f"{1000 * min(times):,.2f}"


def row(inputs):
    table = np.random.default_rng(inputs).random(1 << inputs) < 0.5
    ours, our_time = best(lambda: npo.Spectrum(table).coefficients, 5)
    theirs, kernel_time = best(lambda: fast_walsh_hadamard_numba(2.0 * table - 1), 5)
    plain_time = best(boofun.create(table).fourier, 1)[1] if inputs <= MOST_PLAIN_INPUTS else "not run"
    return f"| {inputs} | {our_time} | {plain_time} | {kernel_time} | {np.abs(ours - theirs).max():g} |"


if __name__ == "__main__":
    print(f"| Inputs | nporacle | boofun {boofun.__version__} | Its kernel | Largest difference |\n" + "|---" * 5 + "|")
    for size in (10, 12, 16, 20, 24):
        print(row(size), flush=True)
