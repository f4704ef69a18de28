"""Print the best time of one pyGAM fit. This runs in pyGAM's own environment."""

import sys
import time

import numpy as np
import pygam

path, expression, repeats, long_run = sys.argv[1:]
table = np.load(path)
times = []
while len(times) < int(repeats) and min(times, default=0) <= float(long_run):
    model = eval(expression, vars(pygam))
    start = time.perf_counter()
    model.fit(table[:, :-1], table[:, -1])
    times.append(time.perf_counter() - start)
print(min(times))
