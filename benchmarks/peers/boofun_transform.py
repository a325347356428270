"""Time the transform beside boofun's, on the same random tables. Needs `pip install boofun`."""

import time
from functools import partial

import boofun
import numpy as np

import nporacle as npo


def timed(transform):
    start = time.process_time()
    return transform(), time.process_time() - start


def main():
    print(
        f"| Inputs | nporacle, CPU ms | boofun {boofun.__version__}, CPU ms | Largest difference |\n|---|---|---|---|"
    )
    for inputs in (10, 14, 18, 20, 22, 24):
        table = np.random.default_rng(inputs).random(1 << inputs) < 0.5
        ours, theirs = [], []
        # The best of several leaves out compilation. boofun keeps its result, so each run gets a new function, and
        # making that is not timed.
        for _ in range(3 if inputs <= 20 else 1):
            spectrum, seconds = timed(partial(npo.Spectrum, table))
            ours.append(seconds)
            coefficients, seconds = timed(boofun.create(table).fourier)
            theirs.append(seconds)
        # boofun reads true as -1.
        difference = np.abs(spectrum.coefficients + coefficients).max()
        print(f"| {inputs} | {1000 * min(ours):.2f} | {1000 * min(theirs):.2f} | {difference:.0g} |", flush=True)


if __name__ == "__main__":
    main()
