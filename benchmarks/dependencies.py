"""Keys and functional dependencies from a CSV file, against Desbordante: dependencies.py [keys dependencies]

Both sides are warm, and both read the file inside the clock.
"""

import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from common import SHARED, heading, line, median_and_range, peer, run_sections, timed

import reducts

PATIENCE = 20  # seconds for a peer, after which its ratio is a lower bound


def orders(rows):
    """Lines of orders, in which a customer decides a city and a product its price."""
    rng = np.random.default_rng(0)
    order = np.sort(rng.integers(0, rows // 4, rows))
    customer = rng.integers(0, rows // 30, rows)[order]
    product = rng.zipf(1.3, rows) % 5000
    return pl.DataFrame(
        {
            "order": order,
            "line": np.arange(rows) - order.searchsorted(order),
            "customer": customer,
            "city": customer * 7 % 401,
            "day": order * 1500 // len(order),
            "product": product,
            "price": product * 37 % 900 / 4,
            "quantity": rng.integers(1, 20, rows),
            "discount": rng.integers(0, 11, rows),
            "days_to_ship": rng.integers(1, 60, rows),
            "weight": rng.integers(1, 50_000, rows),
            "carrier": rng.choice(["air", "rail", "road", "sea"], rows),
        }
    )


def as_csv(name, folder):
    path = Path(folder, "table.csv")
    if name.startswith("orders-"):
        orders(int(name.removeprefix("orders-"))).write_csv(path)
        return path
    found = next((SHARED / "data").glob(f"{name}.csv*"))
    path.write_bytes(gzip.decompress(found.read_bytes()) if found.suffix == ".gz" else found.read_bytes())
    return path


def compare(title, what, names, count):
    heading(title, "table", what, "ms", "Desbordante's count", "Desbordante ms", "ratio")
    ratios = []
    for name in names:
        with TemporaryDirectory() as folder:
            path = as_csv(name, folder)
            count(path)
            seconds, found = timed(lambda path=path: count(path))
            theirs = peer("keys.py", path, what, timeout=PATIENCE)
        ratios.append((theirs["seconds"] if theirs else PATIENCE) / seconds)
        shown = (
            (theirs["count"], round(1e3 * theirs["seconds"])) if theirs else ("", f"over {PATIENCE * 1000}")
        )
        line(name, found, round(1e3 * seconds), *shown, ratios[-1])
    line("median (range)", "", "", "", "", median_and_range(ratios))


def keys():
    compare(
        "All minimal keys, against HPIValid",
        "keys",
        [
            "jobs/delays",
            "orders-100000",
            "orders-500000",
            "connect-4",
            "predict/c-lending_club",
            "dermatology",
        ],
        lambda path: len(list(reducts.all_reducts(path, no_target=True, as_is=True))),
    )


def dependencies():
    compare(
        "All minimal dependencies, against HyFD",
        "dependencies",
        ["mushroom", "letter", "adult", "kr-vs-kp", "jobs/delays"],
        lambda path: len(reducts.all_dependencies(path).dependencies),
    )


if __name__ == "__main__":
    run_sections(keys=keys, dependencies=dependencies)
