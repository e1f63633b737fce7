"""Compare a search of your own with the papers' methods and with the proven minimum."""

import numpy as np

import reducts


def hill_climbing(evaluator, rng):
    """Flip the attribute that helps most, and start afresh when none helps."""
    flips = np.eye(evaluator.width, dtype=bool)
    subset, fitness = rng.random(evaluator.width) < 0.5, 0.0
    for _ in evaluator.iterations(200):
        scores = evaluator.fitness(subset ^ flips)
        if scores.max() > fitness:
            subset, fitness = subset ^ flips[scores.argmax()], scores.max()
        else:
            subset, fitness = rng.random(evaluator.width) < 0.5, 0.0


if __name__ == "__main__":
    methods = [hill_climbing, "qssoar", "rfsa", "eerqg", "random"]
    study = reducts.compare(["wdbc", "digits"], methods, runs=3, max_evaluations=3000, n_jobs=1)
    for row in study.tables["lengths"].rows:
        print(
            f"{row['table']:6} {row['method']:14} mean length {row['mean_length']:5.2f},"
            f" from {row['raw_mean_length']:5.2f} before repair and pruning;"
            f" at the proven minimum in {row['minimum_share']:.0%} of the runs"
        )
