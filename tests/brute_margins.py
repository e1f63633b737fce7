"""Tolerances, distances and votes from their definitions, in exact arithmetic and with no package code."""

from fractions import Fraction
from itertools import combinations

import numpy as np


class Case:
    """A seeded table of tenths, with the options that a test asks for and what they mean."""

    def __init__(self, seed, tolerance=False, wildcards=False, outcome=False, most_rows=28):
        self.rng = rng = np.random.default_rng(seed)
        height, self.width = rng.integers(2, most_rows), rng.integers(2, 8)
        tenths = rng.integers(0, rng.integers(2, 9, self.width), (height, self.width)) - rng.integers(0, 3)
        gaps = rng.random(tenths.shape) < rng.choice([0, 0.15], self.width)
        gaps[0] = False
        self.X, self.y = np.where(gaps, np.nan, tenths / 10), rng.integers(0, rng.integers(2, 5), height)
        self.options = {"as_is": True}
        self.units, self.prices, self.required = [(a,) for a in range(self.width)], None, set()

        self.differs = tenths[:, None] != tenths
        if tolerance:
            self.options["tolerance"] = {}
            for a in rng.choice(self.width, rng.integers(1, self.width + 1), replace=False):
                gap, larger = (
                    abs(tenths[:, None, a] - tenths[:, a]),
                    np.maximum.outer(*[abs(tenths[:, a])] * 2),
                )
                amount, share = int(rng.integers(0, 3)), int(rng.choice([0, 0, 25, 50]))
                self.options["tolerance"][f"x{a}"] = f"{share}%" if share else amount / 10
                self.differs[..., a] = 100 * gap > share * larger if share else gap > amount
        either = gaps[:, None] | gaps
        self.differs[either] = False if wildcards else (gaps[:, None] != gaps)[either]
        if wildcards:
            self.options["missing"] = "wildcard"
        self.opposed = self.y[:, None] != self.y
        if outcome:
            self.opposed = abs(self.y[:, None] - self.y) > 1
            self.options.setdefault("tolerance", {})["y"] = 0.1
            self.y = (self.y + 2) / 10
        self.decided = self.decided_by(range(self.width))
        self.pairs = self.opposed & (self.decided[:, None] | self.decided)

    def constrain(self, costs=True):
        """Add groups, costs and required columns, each by chance."""
        rng = self.rng
        if rng.random() < 0.4:
            groups = [tuple(sorted(rng.choice(self.width, 2, replace=False).tolist())) for _ in range(2)]
            self.options["groups"] = {f"g{i}": [f"x{a}" for a in group] for i, group in enumerate(groups)}
            self.units = groups + [(a,) for a in range(self.width) if a not in groups[0] + groups[1]]
        if costs and rng.random() < 0.5:
            self.prices = rng.integers(0, 9, len(self.units)).tolist()
            self.options["costs"] = dict(zip(self.unit_names(), self.prices, strict=True))
        if rng.random() < 0.3 and len(self.units[-1]) == 1:
            self.options["require"], self.required = f"x{self.units[-1][0]}", {len(self.units) - 1}
        return self

    def unit_names(self):
        return [f"g{i}" if len(unit) > 1 else f"x{unit[0]}" for i, unit in enumerate(self.units)]

    def choices(self):
        """Every allowed set of units."""
        count = len(self.units)
        sets = (set(chosen) for size in range(count + 1) for chosen in combinations(range(count), size))
        return [chosen for chosen in sets if chosen >= self.required]

    def cost(self, chosen):
        return len(chosen) if self.prices is None else sum(self.prices[unit] for unit in chosen)

    def columns(self, chosen):
        return tuple(sorted({a for unit in chosen for a in self.units[unit]}))

    def alike(self, columns):
        return ~self.differs[..., list(columns)].any(axis=2)

    def decided_by(self, columns):
        return ~(self.alike(columns) & self.opposed).any(axis=1)

    def distances(self, chosen):
        return sum((~self.alike(self.units[unit])).astype(int) for unit in chosen) + 0 * self.pairs

    def protects(self, chosen, distance):
        most = np.minimum(distance, self.distances(range(len(self.units))))
        return bool((self.distances(chosen) >= most)[self.pairs].all())

    def wrong(self, columns, weights):
        """The rows whose class is not the first of the heaviest among their alike rows."""
        votes = [[sum(weights[alike & (self.y == c)]) for c in range(5)] for alike in self.alike(columns)]
        return np.array([line.index(max(line)) for line in votes]) != self.y

    def weigh(self):
        """Add weights by chance. Returns each row's, as fractions with a mean of 1."""
        weights = np.array([Fraction(1)] * len(self.y))
        if self.rng.random() < 0.4:
            self.options["sample_weight"] = self.rng.integers(1, 6, len(self.y)) / 4
            weights = np.array(list(map(Fraction, self.options["sample_weight"])))
        if self.rng.random() < 0.4:
            self.options["class_weight"] = {int(self.y[0]): 3}
            weights = np.where(self.y == self.y[0], 3 * weights, weights)
        return weights * len(weights) / sum(weights)
