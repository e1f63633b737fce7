# /// script
# dependencies = ["desbordante==2.5.0", "pandas"]
# ///
"""The enumeration baseline, Desbordante, with loading left out: dependencies.py TABLE

On a consistent table the reducts are the minimal functional dependencies of the decision, which HyFD
finds among all the others.
"""

import json
import sys
import time

import desbordante
import pandas as pd
from harness import load


def best_run(algorithm, frame):
    times = []
    while len(times) < 5 and sum(times) < 1:
        search = algorithm()
        search.load_data(table=frame)
        start = time.perf_counter()
        search.execute()
        times.append(time.perf_counter() - start)
    return min(times), search


if __name__ == "__main__":
    X, y = load(sys.argv[1])
    frame = pd.DataFrame(X).rename(columns=str)
    seconds, search = best_run(desbordante.fd.algorithms.HyFD, frame.assign(decision=y))
    found = [fd.lhs_indices for fd in search.get_fds() if fd.rhs_index == X.shape[1]]
    print(json.dumps({"seconds": seconds, "sets": sorted(map(sorted, found))}))
