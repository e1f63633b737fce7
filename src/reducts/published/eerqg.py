"""EERQG. Steps are those of the paper's algorithm 3; all formulas are reconstructed.

"Ensemble feature selection integrating elitist roles and quantum game model". Each pentagon evolves one
block of the attributes outside the core, and is scored within the context, the best reduct so far.
Its game (algorithm 2) is Eisert's, for any number of players, simulated on a state vector. Each player has
one qubit, and an outcome is a number whose highest bit is the first player's.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from reducts.published.counting import Subsets
from reducts.published.evaluator import Evaluator
from reducts.published.population import roulette
from reducts.published.settings import Search, count, share, switch
from reducts.relations.relation import Subset
from reducts.support.arrays import Reals
from reducts.support.options import option

type Amplitudes = NDArray[np.complex128]

COOPERATE, DEFECT, QUANTUM = range(3)
_RESPONSE_ROUNDS = 2  # of best responses: a pure equilibrium need not exist

TRIANGLES = 5
_EPOCH = 5  # generations between two assignments of the blocks
_ROUNDS = 3  # of learning the probability matrix, and at most of migration
_SETTLED = 0.001
_LEAST_ANGLE = np.arcsin(np.sqrt(0.05))  # No Q-bit becomes more than 95% certain.
_ROTATION = 0.05 * np.pi


def unitary(theta: float, phi: float) -> Amplitudes:
    """A strategy. The imaginary off-diagonal makes those with phi = 0 commute with the entangling gate."""
    stay, flip = np.exp(1j * phi) * np.cos(theta / 2), 1j * np.sin(theta / 2)
    return np.array([[stay, flip], [flip, stay.conjugate()]])


STRATEGIES = np.array(
    [unitary(np.pi * a, np.pi * b) for a, b in [(0, 0), (1, 0), (0, 0.5), (0.5, 0), (0.5, 0.5)]]
)


def outcome_bits(players: int) -> NDArray[np.bool_]:
    """The bit of each player in each outcome."""
    return (np.arange(1 << players)[:, None] >> np.arange(players)[::-1] & 1).astype(np.bool_)


def initial_state(trust: Reals) -> Amplitudes:
    """Steps 2 and 3: the product state in which each qubit reads 1 with the probability of its trust."""
    return np.sqrt(np.where(outcome_bits(len(trust)), trust, 1 - trust).prod(axis=1)).astype(np.complex128)


def entangle(states: Amplitudes, angle: float) -> Amplitudes:
    """The gate J = cos(angle / 2) I + i sin(angle / 2) X ⊗ ... ⊗ X. The opposite angle undoes it."""
    return np.cos(angle / 2) * states + 1j * np.sin(angle / 2) * states[..., ::-1]


def probabilities(start: Amplitudes, profiles: NDArray[np.intp], angle: float) -> Reals:
    """Steps 4 to 7: the chance of each outcome, for each line of strategies, one a player."""
    states = entangle(start, angle)[None]
    for player, strategies in enumerate(profiles.T):
        states = STRATEGIES[strategies, None] @ states.reshape(len(states), 1 << player, 2, -1)
    return np.asarray(abs(entangle(states.reshape(len(profiles), -1), -angle)) ** 2, np.float64)


def play(trust: Reals, payoffs: Reals, angle: float) -> Reals:
    """The chance of each outcome once the players have answered each other. Payoffs go by player."""
    start, options = initial_state(trust), np.arange(len(STRATEGIES))
    profiles = np.full((len(options), len(trust)), COOPERATE)
    for player in list(range(len(trust))) * _RESPONSE_ROUNDS:
        profiles[:, player] = options
        chances = probabilities(start, profiles, angle)
        profiles[:, player] = response = (chances @ payoffs[player]).round(12).argmax()
    return chances[response]


class Pentagons:
    """Q-bit individuals by pentagon, triangle and place, as one angle for each attribute."""

    def __init__(
        self, number: int, per_triangle: int, context: Subset, evaluator: Evaluator, rng: Generator
    ) -> None:
        self.number, self.context, self._evaluator, self._rng = number, context, evaluator, rng
        self.angles = np.full((number, TRIANGLES, per_triangle, evaluator.width), np.pi / 4)
        self.blocks = np.zeros((number, evaluator.width), np.bool_)
        self.unit = max(1e-9, 1 - evaluator.dependency_weight) / evaluator.width  # the worth of one attribute
        self.means = np.ones(number)  # of each pentagon's elites
        self.accepted, self.proposed = np.zeros(number), np.zeros(number)

    @property
    def elites(self) -> Reals:
        """The best of each triangle, best first, as of the last `elect`."""
        return self.angles[:, :, 0]

    def observe(self, angles: Reals, blocks: Subsets) -> Subsets:
        """Collapse Q-bits (definition 7) on their blocks, and fill in the rest from the context."""
        shape = np.broadcast_shapes(angles.shape, blocks.shape)
        return np.where(blocks, self._rng.random(shape) < np.sin(angles) ** 2, self.context)

    def fitness(self, subsets: Subsets) -> Reals:
        """Section 4.2, for subsets by pentagon; one line of them is scored for all pentagons."""
        evaluator, weight = self._evaluator, self._evaluator.dependency_weight
        counts = evaluator.positive(subsets.reshape(-1, evaluator.width)).reshape(len(subsets), -1)
        quality = counts / max(1, evaluator.full_positive)
        left_out = 1 - subsets.mean(axis=-1).reshape(len(subsets), -1)
        credit = (1 + self.accepted) / (2 + self.proposed)
        penalty = self.unit * self.means / self.means.mean() * (2 - credit)
        return weight * quality + (1 - weight) * left_out - penalty[:, None] * (quality < 1)

    def assign(self, blocks: Subsets, rate: float) -> None:
        """Steps 3 to 8: learn which pentagon suits which block, and match them greedily."""
        total = np.zeros((self.number, self.number))
        chances: Reals = total + 1 / self.number
        for _ in range(_ROUNDS):
            fitness = self.fitness(self.observe(self.elites[:, :1], blocks))
            margins = fitness - fitness.min(axis=0) + self.unit
            chances = (1 - rate) * chances + rate * margins / margins.sum(axis=0)
            total += chances
        for _ in range(self.number):
            pentagon, block = divmod(int(total.argmax()), self.number)
            self.blocks[pentagon] = blocks[block]
            total[pentagon] = total[:, block] = -1

    def elect(self) -> tuple[Subsets, Reals]:
        """Step 10: observe everyone and put the elites first. Returns their subsets and fitness."""
        subsets = self.observe(self.angles, self.blocks[:, None, None])
        fitness = self.fitness(subsets).reshape(self.angles.shape[:3])
        triangles = np.argsort(-fitness.max(axis=2), axis=1, kind="stable")
        pentagons = np.arange(self.number)[:, None]
        places = np.argsort(-fitness[pentagons, triangles], axis=2, kind="stable")
        self.angles = self.angles[pentagons[..., None], triangles[..., None], places]
        elites = pentagons, triangles, places[..., 0]
        self.means = fitness[elites].mean(axis=1).clip(self.unit)
        return subsets[elites], fitness[elites]

    def migrate(self) -> Reals:
        """Step 9 (algorithm 1): elites take angles from their neighbours on a ring. Returns Mbest."""
        ranks, width = np.arange(1, TRIANGLES + 1) / TRIANGLES, self.angles.shape[-1]
        sides = (np.arange(self.number)[:, None] + np.array([-1, 1])) % self.number
        self.elect()
        for _ in range(_ROUNDS):
            before, sources = self.means, self.elites.copy()
            advantage = before / before[sides].mean(axis=1)
            immigration = (0.5 / advantage).clip(max=1)[:, None] * ranks
            emigration = (0.5 * advantage).clip(max=1)[:, None] * (1 - ranks)
            for pentagon, neighbours in enumerate(sides):
                roles, axes = (
                    self._rng.random((TRIANGLES, width)) < immigration[pentagon, :, None]
                ).nonzero()
                donors = roulette(emigration[neighbours].ravel(), len(axes), self._rng)
                self.elites[pentagon, roles, axes] = sources[neighbours].reshape(-1, width)[donors, axes]
            self.elect()
            if abs(self.means - before).max() <= _SETTLED:
                break
        return self.elites[:, 0].mean(axis=0)

    def rotate(self, insisted: Subset, mean_best: Reals) -> None:
        """Step 12 (iii): who insisted turns towards the context, and who yielded goes halfway to Mbest."""
        turned = self.angles + np.where(self.context, _ROTATION, -_ROTATION)
        angles = np.where(insisted[:, None, None, None], turned, (self.angles + mean_best) / 2)
        np.copyto(
            self.angles, angles.clip(_LEAST_ANGLE, np.pi / 2 - _LEAST_ANGLE), where=self.blocks[:, None, None]
        )


@dataclass(frozen=True, kw_only=True)
class Eerqg(Search):
    """Q-bit subpopulations propose changes to a reduct, and a quantum game picks which to apply."""

    pentagons: int = count(4, "Subpopulations, and so players of the game.", 1, 8)
    per_triangle: int = count(2, "Individuals in each of a pentagon's five triangles.", 1, 200)
    iterations: int = count(200, "The most generations.")
    patience: int = count(50, "Stop after this many generations without a shorter reduct.")
    target_fitness: float | None = share(None, "Stop once the reduct is this fit.")
    learning_rate: float = option(0.5, "Of the probability matrix.", float, minimum=0.5, maximum=1)
    entanglement: float = share(1.0, "From 0, a classical game, to 1, an angle of π/2.")
    random_outcome: bool = switch(False, "Draw the outcome evenly instead of playing the game.")

    def __call__(self, evaluator: Evaluator, rng: Generator) -> Subset:
        core = evaluator.core()
        if evaluator.positive(core[None])[0] == evaluator.full_positive:
            return core
        free, context = np.flatnonzero(~core), evaluator.prune(np.ones_like(core))
        players = min(self.pentagons, len(free))
        pentagons = Pentagons(players, self.per_triangle, context, evaluator, rng)  # steps 1 and 2
        everyone, outcomes = np.arange(players), outcome_bits(players)
        trust, improved = np.full(players, 1 / players), 0
        target = np.inf if self.target_fitness is None else self.target_fitness

        for generation in evaluator.iterations(self.iterations):
            if generation % _EPOCH == 1:  # The paper assigns and migrates only once.
                blocks = np.zeros_like(pentagons.blocks)
                blocks[np.arange(len(free)) % players, rng.permutation(free)] = True
                pentagons.assign(blocks, self.learning_rate)
                mean_best = pentagons.migrate()

            # Step 10: a pentagon proposes the changes of its best elite that has any.
            subsets, fitness = pentagons.elect()
            changes = subsets ^ context
            proposals = changes[everyone, changes.any(axis=2).argmax(axis=1)]

            margins = fitness - fitness.min() + pentagons.unit  # step 11, equations 17 and 18
            trust = (trust + margins.sum(axis=1) / margins.sum()) / 2

            # Step 12: an outcome says who insists on a proposal, and trust tempts a player to do so.
            unions = context ^ (outcomes[:, :, None] & proposals).any(axis=1)
            payoffs = pentagons.fitness(unions[None]) + players * pentagons.unit * trust[:, None] * outcomes.T
            chances: Reals = np.ones(len(outcomes))
            if not self.random_outcome:
                chances = play(trust, payoffs, self.entanglement * np.pi / 2)
            insisted = outcomes[outcome := roulette(chances, 1, rng)[0]]

            # Step 13: the ensemble. A union of the blocks' choices need be neither valid nor minimal.
            reduct = evaluator.prune(evaluator.repair(unions[outcome]))
            pentagons.proposed += insisted
            if (saved := context.sum() - reduct.sum()) >= 0:
                pentagons.accepted += insisted
                pentagons.context = context = reduct
                improved = generation if saved else improved
            pentagons.rotate(insisted, mean_best)

            if evaluator.fitness(context[None])[0] >= target:  # step 14
                evaluator.stop_reason = "target_fitness"
                break
            if generation - improved >= self.patience:
                break
        return context
