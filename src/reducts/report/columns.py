"""How each column of a table was read, in plain words."""

from collections.abc import Collection

import numpy as np

from reducts.schema.table import Column, DecisionTable
from reducts.support.words import counted, listed

HEADERS = ("column", "use", "type", "read as", "missing cells")
MOST = 2000  # columns described besides the kept ones


def described(table: DecisionTable, kept: Collection[str]) -> list[tuple[str, ...]]:
    """The cells under `HEADERS`: the decision, the kept columns, those set aside, then the others."""
    wanted = set(kept)
    chosen = [a for a, name in enumerate(table.names) if name in wanted]
    others = [a for a, name in enumerate(table.names) if name not in wanted]
    return [
        *[_line(table.target, table.decisions, "decision")] * table.has_target,
        *(_line(table.columns[a], table.codes[:, a], "kept") for a in chosen),
        *((name, "set aside", "", reason, "") for name, reason in list(table.set_aside.items())[:MOST]),
        *(_line(table.columns[a], table.codes[:, a], "not kept") for a in others[:MOST]),
    ]


def _line(column: Column, codes: np.ndarray, use: str) -> tuple[str, ...]:
    counts, gaps = np.bincount(codes, minlength=len(column.values)), 0
    if column.missing is not None:
        gaps, counts[column.missing] = int(counts[column.missing]), 0
    if column.cuts:
        reading = f"{counted(len(column.cuts) + 1, 'interval')}, cut at {listed(map(str, column.cuts))}"
    else:
        used = counts.nonzero()[0]
        examples = ", ".join(str(column.values[code])[:40] for code in used[:5].tolist())
        reading = counted(len(used), "value") + f": {examples}" * (0 < len(used) <= 5)
    return column.name, use, column.kind, reading, f"{gaps:,}" if gaps else ""
