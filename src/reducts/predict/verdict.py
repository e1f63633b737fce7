"""Whether an exact answer carries over to new rows, within a bounded effort."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from reducts.discretize.binned import Binned
from reducts.discretize.record import CutRecord
from reducts.options.calls import CheckCall, FindCall, PlanCall, SelectCall
from reducts.options.prediction import FEW_ROWS, MAX_LOSS
from reducts.predict.clocks import idle_clocks
from reducts.predict.evidence import Evidence, evidence_of
from reducts.predict.folds import Fold, TableFolds, make_folds
from reducts.predict.intervals import estimate
from reducts.predict.joint import Joint
from reducts.predict.outcome import Response
from reducts.predict.sample import MOST_CLASSES, Sample
from reducts.predict.task import Task
from reducts.schema.table import DecisionTable
from reducts.support.arrays import Integers, Reals
from reducts.support.budget import Budget, Meter
from reducts.support.options import declared, keywords
from reducts.support.threads import in_threads

type Search = Callable[[DecisionTable], Sequence[int] | None]
type Predict = Callable[[TableFolds, Fold], Reals]

_NEARLY_ALL = 0.95  # of the held-out rows, that must equal a training row on the attributes
_MOST_LOOKED_UP = 100_000  # rows
_CELLS = 200_000  # that a model learns from in one fold, but for these limits on the rows:
_FEWEST_ROWS, _MOST_ROWS = 1000, 4000
_REPEATED_CELLS = 20_000  # up to which the folds are dealt twice


def verdict(
    binned: Binned,
    attributes: Sequence[int],
    options: FindCall | CheckCall | PlanCall,
    seed: int,
    search: Search | None = None,
    *,
    meter: Meter | None = None,
    predict: Predict | None = None,
) -> Evidence | None:
    """How some attributes of a table predict held-out rows, beside all of its attributes.

    If the attributes were found on these rows, `search` finds them again on a fold's rows, or gives None.
    With `predict`, its predictions for each fold are scored in place of the attributes.
    There is no verdict without folds, or on a table whose rows are only to be told apart. Nor is there
    one if the `time_limit` of `meter` passes first, which is checked before each model and each search.
    """
    table = binned.table
    clock = _remaining_time(meter, seed)
    if clock.stop_reason() or not _has_classes(table):
        return None
    outcome = Response.of(table, options)
    folds = make_folds(table, options, seed, most_rows=_MOST_LOOKED_UP, outcome=outcome, reading=options)
    if not len(folds):
        return None
    evidence = None if predict else _by_lookup(folds, attributes, binned.record)
    evidence = evidence or _by_model(table, folds, attributes, options, search, clock, predict)
    if evidence is None:
        return None
    better = _better(table, options, clock) if evidence.holds is False and not predict else None
    return replace(evidence, better=better, notes=folds.table.notes[len(table.notes) :])


def _remaining_time(meter: Meter | None, seed: int) -> Meter:
    """A meter with the time that is left. The search's cap on evaluations does not apply to the verdict."""
    if meter is None or meter.budget.time_limit is None:
        return Meter(Budget(random_state=seed))
    return Meter(Budget(random_state=seed, time_limit=max(0, meter.budget.time_limit - meter.seconds)))


def _has_classes(table: DecisionTable) -> bool:
    if not table.has_target or table.tells_apart or len(table.target.values) > MOST_CLASSES:
        return False
    return 1 < len(np.bincount(table.decisions).nonzero()[0]) <= max(2, len(table.codes) / 2)


def _by_lookup(folds: TableFolds, attributes: Sequence[int], cuts: CutRecord | None) -> Evidence | None:
    """Predict each held-out row from the training rows that equal it on the attributes.

    None unless nearly every row is found and predicted right, so that no model could do better.
    """
    folds = folds.compacted()
    table, outcome = folds.table, folds.outcome
    if outcome.numeric:
        return None
    blocks = _blocks_on(Binned.cut(table, cuts and cuts.for_new_rows()).as_table(), attributes)
    kept, shares = zip(*(_looked_up(blocks, outcome, fold, outcome.prior) for fold in folds), strict=True)
    enough = np.mean(shares) >= _NEARLY_ALL and estimate(folds, kept).mean >= 1 - MAX_LOSS
    if not enough and len(table.codes) >= FEW_ROWS:  # With fewer, no model could tell either.
        return None
    # All columns predict as the kept ones do, unless a row equals a training row on all of them.
    blocks = _blocks_on(table, range(table.codes.shape[1]))
    full = [_looked_up(blocks, outcome, fold, own)[0] for fold, own in zip(folds, kept, strict=True)]
    return evidence_of(folds, kept, full)


def _by_model(
    table: DecisionTable,
    folds: TableFolds,
    attributes: Sequence[int],
    options: FindCall | CheckCall | PlanCall,
    search: Search | None,
    clock: Meter,
    predict: Predict | None,
) -> Evidence | None:
    """Score the model on the attributes, and one on all columns.

    The attributes were chosen with the held-out rows in view, so they may pass by luck. Unless they fail
    even so, the search is repeated in each fold, and the lower of the two scores counts.
    """
    (height, width), split, seed = table.codes.shape, folds.split, clock.seed
    outcome = Response.of(table, options)
    if table.codes.size <= _REPEATED_CELLS:
        folds = make_folds(table, options, seed, repeats=2, split=split, outcome=outcome, reading=options)
    most_rows = int(np.clip(_CELLS // width, _FEWEST_ROWS, _MOST_ROWS))
    folds = folds.scored_on(most_rows // 2, seed)
    if clock.stop_reason():
        return None
    idle = idle_clocks(table, folds.outcome.rows(slice(height)), split, seed)
    usable, given = np.flatnonzero([name not in idle for name in table.names]), np.array(attributes, np.int64)

    def predictions(fold: Fold) -> tuple[Joint, Reals, Reals] | None:
        if clock.stop_reason():
            return None
        sample = Sample.of(folds.table, folds.outcome, split, np.random.default_rng(seed), fold, most_rows)
        model = Joint(sample, seed)
        return model, model.predict(given), model.predict(usable)

    finished = [each for each in in_threads(predictions, folds) if each]
    if len(finished) < len(folds):
        return None
    models, kept, full = zip(*finished, strict=True)
    if predict:
        kept = tuple(in_threads(lambda fold: predict(folds, fold), folds))
    evidence = evidence_of(folds, kept, full)
    # A test table had no part in the search, and on a long table luck is no help.
    may_be_luck = search is not None and folds.kind != "test" and FEW_ROWS <= height <= 2 * most_rows
    if search is None or evidence is None or evidence.holds is False or not may_be_luck:
        return evidence

    found = []
    for model, own, fold in zip(models, kept, folds, strict=True):
        if clock.stop_reason():
            return None
        again = search(folds.table.only_rows(fold.training))
        # The given attributes also decide the fold's rows, so a longer answer means that the search gave up.
        gave_up = again is None or len(again) > len(given)
        found.append(own if gave_up else model.predict(np.array(again, np.int64)))
    if clock.stop_reason():  # The last search may have been cut short.
        return None
    repeated = evidence_of(folds, found, full)
    return repeated if repeated and repeated.score < evidence.score else evidence


def _better(
    table: DecisionTable, options: FindCall | CheckCall | PlanCall, clock: Meter
) -> tuple[str, ...] | None:
    """The columns that `select_columns` keeps, or None if time runs out."""
    if clock.stop_reason():
        return None
    shared = keywords(options).items()  # weights, costs, groups, required columns and the like
    call = SelectCall(table, **{name: value for name, value in shared if name in declared(SelectCall)})
    task = Task.of(table, call, clock.seed)
    choice = task.choose(task.sample(), clock)
    if clock.stop_reason():
        return None
    return tuple(task.table.names[attribute] for attribute in task.candidates.attributes(choice.items))


def _blocks_on(table: DecisionTable, attributes: Sequence[int]) -> Integers:
    """A number for each row, shared by just the rows that agree on these attributes."""
    blocks, count = np.zeros(len(table.codes), np.int64), 1
    for codes in table.codes.T[list(attributes)]:
        values = int(codes.max()) + 1
        if count * values >= 1 << 62:
            used, blocks = np.unique(blocks, return_inverse=True)
            count = len(used)
        blocks, count = blocks * values + codes, count * values
    return np.unique(blocks, return_inverse=True)[1]


def _looked_up(blocks: Integers, outcome: Response, fold: Fold, otherwise: Reals) -> tuple[Reals, float]:
    """Predictions for the held-out rows, and the share of them whose block has training rows.

    The rest get `otherwise`.
    ."""
    wanted, place = np.unique(blocks[fold.held_out], return_inverse=True)
    # One more line of counts collects the blocks without a held-out row.
    place_of = np.full(blocks.max() + 1, len(wanted))
    place_of[wanted] = np.arange(len(wanted))
    learnt, classes = outcome.rows(fold.training), len(outcome.classes)
    cells = place_of[blocks[fold.training]] * classes + learnt.values
    counts = np.bincount(cells, learnt.learning_weights, (len(wanted) + 1) * classes)
    counts = counts.reshape(-1, classes)[place]
    totals = counts.sum(axis=1, keepdims=True)
    return np.where(totals > 0, counts / totals.clip(1e-300), otherwise), float(np.mean(totals > 0))
