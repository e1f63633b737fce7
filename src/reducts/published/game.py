"""Eisert's quantum game for any number of players, on a state vector (EERQG, algorithm 2).

Each player has one qubit. Outcome s is a number whose highest bit is the first player's.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducts.support.arrays import Reals

type Amplitudes = NDArray[np.complex128]

COOPERATE, DEFECT, QUANTUM = range(3)
_ROUNDS = 2  # of best responses: a pure equilibrium need not exist


def unitary(theta: float, phi: float) -> Amplitudes:
    """A strategy. The imaginary off-diagonal makes those with phi = 0 commute with the entangling gate."""
    stay, flip = np.exp(1j * phi) * np.cos(theta / 2), 1j * np.sin(theta / 2)
    return np.array([[stay, flip], [flip, stay.conjugate()]])


STRATEGIES = np.array(
    [unitary(np.pi * a, np.pi * b) for a, b in [(0, 0), (1, 0), (0, 0.5), (0.5, 0), (0.5, 0.5)]]
)


def outcomes(players: int) -> NDArray[np.bool_]:
    """The bit of each player in each outcome."""
    return (np.arange(1 << players)[:, None] >> np.arange(players)[::-1] & 1).astype(np.bool_)


def initial_state(trust: Reals) -> Amplitudes:
    """Steps 2 and 3: the product state in which each qubit reads 1 with the probability of its trust."""
    return np.sqrt(np.where(outcomes(len(trust)), trust, 1 - trust).prod(axis=1)).astype(np.complex128)


def entangle(states: Amplitudes, angle: float) -> Amplitudes:
    """The gate J = cos(angle / 2) I + i sin(angle / 2) X ⊗ ... ⊗ X. The opposite angle undoes it."""
    return np.cos(angle / 2) * states + 1j * np.sin(angle / 2) * states[..., ::-1]


def probabilities(start: Amplitudes, profiles: NDArray[np.intp], angle: float) -> Reals:
    """Steps 4 to 7: the chance of each outcome, for each line of strategies, one a player."""
    states = entangle(start, angle)[None]
    for player, strategies in enumerate(profiles.T):
        states = STRATEGIES[strategies, None] @ states.reshape(len(states), 1 << player, 2, -1)
    chances: NDArray[Any] = abs(entangle(states.reshape(len(profiles), -1), -angle)) ** 2
    return chances


def play(trust: Reals, payoffs: Reals, angle: float) -> Reals:
    """The chance of each outcome once the players have answered each other. Payoffs go by player."""
    start, options = initial_state(trust), np.arange(len(STRATEGIES))
    profiles = np.full((len(options), len(trust)), COOPERATE)
    for player in list(range(len(trust))) * _ROUNDS:
        profiles[:, player] = options
        chances = probabilities(start, profiles, angle)
        profiles[:, player] = response = (chances @ payoffs[player]).round(12).argmax()
    return chances[response]
