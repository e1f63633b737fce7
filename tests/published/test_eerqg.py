"""The quantum game against known outcomes and full matrices, and its hold on the search."""

from functools import reduce

import numpy as np
import pytest

import reducts
from reducts.published import Eerqg, eerqg
from reducts.published.eerqg import Pentagons

MOVES = {"C": eerqg.COOPERATE, "D": eerqg.DEFECT, "Q": eerqg.QUANTUM}
RNG = np.random.default_rng(0)
X, Y = RNG.integers(0, 3, (80, 25)), RNG.integers(0, 2, 80)


@pytest.mark.parametrize(
    ("moves", "outcome"), [("CC", 0), ("DC", 0b10), ("QQ", 0), ("QC", 0b11), ("QD", 0b10)]
)
def test_eisert_s_two_player_outcomes(moves, outcome):
    profile = np.array([[MOVES[move] for move in moves]])
    assert eerqg.probabilities(eerqg.initial_state(np.zeros(2)), profile, np.pi / 2)[
        0, outcome
    ] == pytest.approx(1)


@pytest.mark.parametrize("players", range(1, 6))
def test_the_state_vector_agrees_with_full_matrices(players):
    rng = np.random.default_rng(players)
    trust, angle, profiles = rng.random(players), rng.random(), rng.integers(0, 5, (6, players))
    start = reduce(np.kron, [np.sqrt([1 - share, share]) for share in trust])
    flip = reduce(np.kron, [np.array([[0, 1], [1, 0]])] * players)
    gate = np.cos(angle / 2) * np.eye(2**players) + 1j * np.sin(angle / 2) * flip
    final = [
        gate.conj().T @ reduce(np.kron, eerqg.STRATEGIES[profile]) @ gate @ start for profile in profiles
    ]
    assert eerqg.probabilities(eerqg.initial_state(trust), profiles, angle) == pytest.approx(
        np.abs(final) ** 2
    )


@pytest.mark.parametrize(("angle", "outcome"), [(0, 0b11), (np.pi / 2, 0b00)])
def test_entanglement_resolves_the_prisoners_dilemma(angle, outcome):
    payoffs = np.array([[3, 0, 5, 1], [3, 5, 0, 1]])
    assert eerqg.play(np.zeros(2), payoffs, angle)[outcome] == pytest.approx(1)


def test_the_context_changes_only_through_the_measured_outcome(monkeypatch):
    def length(seed):
        return len(reducts.find_reduct(X, Y, method=Eerqg(iterations=20), random_state=seed).raw.attributes)

    played = sum(map(length, range(5)))
    monkeypatch.setattr(eerqg, "play", lambda trust, payoffs, angle: np.eye(payoffs.shape[1])[0])
    assert played < sum(map(length, range(5)))


def test_the_ablations_change_the_run():
    methods = Eerqg(), Eerqg(entanglement=0), Eerqg(random_outcome=True)
    assert len({reducts.find_reduct(X, Y, method=method).evaluations for method in methods}) == 3


def test_the_search_stops_at_its_target():
    result = reducts.find_reduct(X, Y, method=Eerqg(target_fitness=0.97))
    assert result.stop_reason == "target_fitness" and result.raw.fitness >= 0.97
    assert len(result.history) < 50


def test_blocks_are_matched_and_elites_migrate_between_neighbours_only():
    def inspect(evaluator, rng):
        pentagons = Pentagons(8, 2, np.ones(25, bool), evaluator, rng)
        blocks = np.arange(25) % 8 == np.arange(8)[:, None]
        pentagons.assign(blocks, 0.5)
        assert sorted(map(bytes, pentagons.blocks)) == sorted(map(bytes, blocks))
        pentagons.angles[0] = 1.0
        mean_best = pentagons.migrate()
        reached = (pentagons.angles == 1.0).any(axis=(1, 2, 3))
        assert reached[1] and reached[7] and not reached[4]  # three rounds, one step each
        assert mean_best == pytest.approx(pentagons.elites[:, 0].mean(axis=0))

    assert reducts.find_reduct(X, Y, method=inspect).history
