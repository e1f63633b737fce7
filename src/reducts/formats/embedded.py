"""Small tables whose names are accepted in place of a path."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
lazy from sklearn import datasets

type NamedRows = tuple[list[str], list[Any]]  # the names and the rows, with the decision last

_LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))
_LIT_SEGMENTS = ("abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg")


def _flu() -> NamedRows:
    """Table 1 of the QSSOAR paper."""
    rows = ["Yes Yes Yes Yes", "No Yes No Yes", "Yes No No No", "No No Yes Yes", "No No No No"]
    return ["Muscle", "Headache", "Snivel", "Flu"], [row.split() for row in rows]


def _tic_tac_toe() -> NamedRows:
    """Every board on which a game can end when x begins, and whether x has won."""
    ended: dict[str, str] = {}
    boards = {"b" * 9}
    for player in "xoxoxoxox":
        boards = {b[:i] + player + b[i + 1 :] for b in boards for i in range(9) if b[i] == "b"}
        won = {b for b in boards if any(b[i] == b[j] == b[k] == player for i, j, k in _LINES)}
        ended |= dict.fromkeys(won, "positive" if player == "x" else "negative")
        boards -= won
    ended |= dict.fromkeys(boards, "negative")
    squares = product(("top", "middle", "bottom"), ("left", "middle", "right"))
    return [*map("-".join, squares), "class"], [[*board, ended[board]] for board in sorted(ended)]


def _monk1() -> NamedRows:
    """All 432 robots of the first MONK's problem."""
    robots = product(*(range(1, count + 1) for count in (3, 3, 2, 3, 4, 2)))
    names = ["a1", "a2", "a3", "a4", "a5", "a6", "class"]
    return names, [[*a, int(a[0] == a[1] or a[4] == 1)] for a in robots]


def _balance_scale() -> NamedRows:
    names = ["left-weight", "left-distance", "right-weight", "right-distance", "class"]
    scales = product(range(1, 6), repeat=4)
    return names, [[a, b, c, d, "BLR"[np.sign(a * b - c * d)]] for a, b, c, d in scales]


def _led() -> NamedRows:
    """A seven-segment display that shows each digit 200 times, beside 17 random bits."""
    shown = [[*(segment in lit for segment in "abcdefg")] for lit in _LIT_SEGMENTS] * 200
    noise = np.random.RandomState(0).randint(2, size=(len(shown), 17))  # a stream that NumPy keeps fixed
    names = [*(f"segment-{s}" for s in "abcdefg"), *(f"noise-{i}" for i in range(1, 18)), "digit"]
    return names, np.column_stack([shown, noise, np.arange(len(shown)) % 10]).tolist()


def _from_scikit_learn(loader: str) -> NamedRows:
    data = getattr(datasets, loader)()
    labels = data.target_names[data.target].tolist()
    rows = [[*row, label] for row, label in zip(data.data.tolist(), labels, strict=True)]
    return [*map(str, data.feature_names), "class"], rows


EMBEDDED: frozendict[str, Callable[[], NamedRows]] = frozendict(
    {
        "flu": _flu,
        "tic-tac-toe": _tic_tac_toe,
        "monk1": _monk1,
        "balance-scale": _balance_scale,
        "led": _led,
        "wine": partial(_from_scikit_learn, "load_wine"),
        "digits": partial(_from_scikit_learn, "load_digits"),
        "wdbc": partial(_from_scikit_learn, "load_breast_cancer"),
    }
)
