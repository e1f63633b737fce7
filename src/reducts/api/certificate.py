"""`write_certificate`."""

import json
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import numpy as np

from reducts.analysis.result import Reduct
from reducts.api.origin import path_of, table_behind
from reducts.exact.witnesses import Sets, witnesses
from reducts.formats.writing import check_output, write_text
from reducts.options.calls import WriteCall
from reducts.options.goal import Goal
from reducts.problem.question import Question, flags_of, names_of
from reducts.relations.relation import subset_of
from reducts.support.errors import InputError
from reducts.support.notes import Note, keyword
from reducts.support.options import takes

CERTIFICATE_SUFFIXES = (".lp",)
_LINE = 100  # characters; some solvers refuse long lines


@dataclass(frozen=True)
class Certificate:
    """What a written certificate shows."""

    conflicts: int
    lower_bound: float  # the programme's optimum is at least this
    is_complete: bool  # whether that is the result's whole bound
    note: Note  # the same, as the sentence that heads the file


@takes(WriteCall)
def write_certificate(call: WriteCall) -> Certificate:
    """Write the conflicts behind the bound of a `find_reduct` result, as an integer programme in LP format.

    Each constraint names two rows, and the columns that tell them apart. Anyone can check those against
    the table, and solve the programme with a solver of their own. A result keeps its table; only for a copied
    or pickled one, pass the X, y and reading options that gave it.

    >>> from reducts import find_reduct
    >>> write_certificate(find_reduct("flu"), "flu.lp").is_complete  # doctest: +SKIP
    True
    """
    result = call.result
    if not isinstance(result, Reduct):
        raise InputError("a certificate needs a result of find_reduct")
    check_certifiable(result.goal)
    check_output(call.path, [path_of(call.X, result)], CERTIFICATE_SUFFIXES)
    if (table := table_behind(result, call.X, call.y, call)) is None:
        raise InputError("a certificate needs the table that gave the result, in memory")
    return _write(result, call.path, Question(table, result.goal))


def check_certifiable(goal: Goal) -> None:
    """Refuse a goal that may give up rows: no single pair must then be told apart."""
    losses = {"epsilon": goal.epsilon, "max_size": goal.max_size, "max_errors": goal.max_errors}
    for name, allowed in losses.items():
        if allowed is not None:
            raise InputError(f"there is no certificate with {keyword(name)}, which lets any pair of rows go")


def _write(result: Reduct, path: object, question: Question) -> Certificate:
    problem = question.problem
    bound = round(Fraction(result.lower_bound) / problem.unit)
    if result.optimal and len(result.attributes) and result.goal.costs is not None and not question.grouping:
        bound = int(problem.costs @ flags_of(question.table, result.attributes))  # without a float's rounding
    sets, proven = witnesses(problem, bound)
    sentence = f"The optimum of this programme is {_priced(bound, problem.unit)} or more, which is the bound."
    if proven < bound:
        sentence = (
            f"This programme is shown to give a bound of {_priced(proven, problem.unit)} only. The result's "
            f"bound of {_number(bound, problem.unit)} rests on a counting argument, or on more conflicts or "
            "a longer search than a certificate takes."
        )
    lines = [*_comment(sentence), *_preamble(question, result), *_programme(question, sets)]
    write_text(path, "\n".join(lines) + "\n")
    return Certificate(len(sets), problem.amount(proven), proven == bound, Note("certificate", sentence))


def _preamble(question: Question, result: Reduct) -> Iterator[str]:
    """What a reader must know to check the constraints against the table."""
    goal, table = question.goal, question.table
    yield from _comment(
        "A variable is 1 if its column is kept. Constraint rows_A_B lists the columns that tell rows A and B "
        "apart, so any answer keeps one of them. Rows count from 1, without the header."
    )
    if not table.has_target:
        yield from _comment("All different rows must be told apart.")
    else:
        yield from _comment(f"The decision is {json.dumps(result.target)}.")
    if result.contradicted or result.unseparated:
        yield from _comment(
            "Some rows are alike in every column and differ in decision. Two rows must be told apart if "
            f"merging their blocks would change what the criterion {json.dumps(goal.criterion)} keeps."
        )
    if goal.min_distance > 1:
        yield from _comment(
            f"Rows must differ in {goal.min_distance} kept columns, or in all that they can. So a constraint "
            f"may leave out up to {goal.min_distance - 1} of the columns that tell its rows apart."
        )
    if goal.missing == "wildcard":
        yield from _comment("A missing cell tells nothing apart.")
    for name, reason in result.set_aside.items():
        yield from _comment(f"Column {json.dumps(name)} is set aside: {reason}.")
    for name, cuts in result.bins.items():
        yield from _comment(f"Column {json.dumps(name)} is compared by interval, with the cuts {list(cuts)}.")
    for name, amount in question.tolerances.items():
        yield from _comment(f"Column {json.dumps(name)} has the tolerance {amount}.")


def _programme(question: Question, sets: Sets) -> Iterator[str]:
    problem = question.problem
    used = (sets.any(axis=0) | problem.required).nonzero()[0].tolist() or [0]
    if problem.unit != 1:  # Solvers take a price such as 1e-9 for zero.
        yield from _comment(f"Prices are whole numbers, in units of {_number(1, problem.unit)}.")
    for member in used:
        yield from _named(f"x{member + 1}", question.member_names[member])
        if question.grouping:
            columns = names_of(question.table, question.attributes(subset_of([member], len(problem.costs))))
            yield from _comment(f"  the columns {json.dumps(columns)}")
    yield "Minimize"
    yield from _wrapped(f"cost: {' + '.join(f'{problem.costs[member]} x{member + 1}' for member in used)}")
    yield "Subject To"
    if not (len(sets) or problem.required.any()):  # GLPK refuses a programme without a constraint.
        yield " no_conflicts: x1 >= 0"
    for member in problem.required.nonzero()[0].tolist():
        yield f" required_x{member + 1}: x{member + 1} >= 1"
    names: list[str] = []
    for conflict in sets:
        first, second = question.shown(problem.rows.clash(~conflict))
        names.append(name := f"rows_{first + 1}_{second + 1}")
        again = f"_again{names.count(name) - 1}" if names.count(name) > 1 else ""
        members = " + ".join(f"x{member + 1}" for member in np.flatnonzero(conflict).tolist())
        yield from _wrapped(f"{name}{again}: {members} >= 1")
    yield "Binary"
    yield from _wrapped(" ".join(f"x{member + 1}" for member in used))
    yield "End"


def _priced(cost: int, unit: Fraction | int) -> str:
    """A cost as the programme counts it, and as the user does."""
    return str(cost) if unit == 1 else f"{cost} (a cost of {_number(cost, unit)})"


def _number(cost: int, unit: Fraction | int) -> str:
    """A cost in the user's terms, with all its decimals."""
    return f"{Decimal(cost * unit.numerator) / unit.denominator:f}"


def _named(variable: str, name: str) -> list[str]:
    """The name as JSON. A long one goes on in further comments, which lose none of its spaces."""
    text, width = f"{variable} = {json.dumps(name)}", _LINE - 2
    return [f"\\ {text[at : at + width]}" for at in range(0, len(text), width)]


def _comment(text: str) -> list[str]:
    return textwrap.wrap(text, _LINE, initial_indent="\\ ", subsequent_indent="\\ ")


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, _LINE, initial_indent=" ", subsequent_indent="   ", break_on_hyphens=False)
