"""Print the best time of a gamrs fit with a smooth of each column, in its own environment."""

import sys
import time

import numpy as np
from gamrs import CrTerm, Gam

path, family, repeats = sys.argv[1:]
table = np.load(path)
x, y = np.ascontiguousarray(table[:, :-1]), table[:, -1].copy()
times = []
for _ in range(int(repeats)):
    model = Gam(terms=[CrTerm(index, k=20) for index in range(x.shape[1])], family=family)
    start = time.perf_counter()
    model.fit(x, y)
    times.append(time.perf_counter() - start)
print(min(times))
