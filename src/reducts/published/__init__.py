"""Published algorithms over one evaluator. Their settings are importable from here."""

lazy from reducts.published.baselines import Flrsar, Fsrswoa, Gars, Pso, Rga
lazy from reducts.published.dmtrs import Dmtrs
lazy from reducts.published.eerqg import Eerqg
lazy from reducts.published.evaluator import Evaluator, OwnAnswer
lazy from reducts.published.frfs import Frfs
lazy from reducts.published.fsce import Fsce
lazy from reducts.published.igraraco import Igraraco
lazy from reducts.published.nrs import Nrs
lazy from reducts.published.qssoar import Issoar, Qssoar
lazy from reducts.published.rfsa import Rfsa
lazy from reducts.published.uniform import Random

__all__ = [
    "Dmtrs",
    "Eerqg",
    "Evaluator",
    "Flrsar",
    "Frfs",
    "Fsce",
    "Fsrswoa",
    "Gars",
    "Igraraco",
    "Issoar",
    "Nrs",
    "OwnAnswer",
    "Pso",
    "Qssoar",
    "Random",
    "Rfsa",
    "Rga",
]
