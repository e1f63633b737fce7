import csv
import re

import pytest

import reducts

SLOW = {"splice", "semeion", "madelon"}  # left to the benchmark


def read(shared, name):
    return reducts.read_table(next((shared / "data").glob(f"{name}.csv*")))


def test_minima_cores_and_counts(shared):
    with (shared / "known" / "minima.csv").open() as file:
        tables = [known for known in csv.DictReader(file) if known["table"] not in SLOW]
    assert len(tables) == 44
    for known in tables:
        table = read(shared, known["table"])
        best = reducts.find_reduct(table, as_is=True)
        found = best.rows, best.columns, best.rows - best.contradicted, len(best.core), len(best.attributes)
        expected = [int(known[key]) for key in ("rows", "attributes", "positive_rows", "core", "shortest")]
        assert list(found) == expected and best.optimal, known["table"]
        if known["reducts"]:
            shortest = reducts.count_reducts(table, as_is=True, shortest_only=True)
            assert shortest.count == int(known["shortest_reducts"]), known["table"]
        if 0 < int(known["reducts"] or 0) < 200_000:
            assert reducts.count_reducts(table, as_is=True).count == int(known["reducts"]), known["table"]


def test_tradeoff_curves(shared):
    curves = re.findall(
        r"^\| (\S+) \| ([\d, ]+) \|", (shared / "known" / "README.md").read_text(), re.MULTILINE
    )
    assert len(curves) == 9
    for name, kept in curves:
        points = reducts.tradeoff(read(shared, name), as_is=True).points
        assert ", ".join(str(point.positive_rows) for point in points) == kept
        assert all(point.proven for point in points)


@pytest.mark.parametrize(("name", "holds"), [("mushroom", True), ("splice", False)])
def test_whether_an_answer_carries_over(shared, name, holds):
    best = reducts.find_reduct(shared / "data" / f"{name}.csv", evidence=True, max_evaluations=200_000)
    assert best.evidence.holds is holds and (best.evidence.better is None) == holds
