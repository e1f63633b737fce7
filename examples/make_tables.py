"""Write the made-up tables of docs/guide.md into the current folder."""

from pathlib import Path

import numpy as np
import polars as pl

random = np.random.RandomState(0)  # a stream that NumPy keeps fixed


def patients(count=1000):
    """The illness follows a marker and age. A dear scan and a cheap blood test both measure the marker."""
    marker, age = random.normal(size=count), random.randint(20, 85, count)
    ill = 3 * marker + (age - 50) / 8 + random.normal(size=count) > 1
    return {
        "patient": [f"P{number:04}" for number in range(count)],
        "age": age,
        "weight": random.normal(78, 12, count).round(1),
        "urine": random.normal(6, 0.6, count).round(2),
        "blood": (50 + 10 * marker + random.normal(0, 0.5, count)).round(1),
        "scan": (4 + marker).round(2),
        "x-ray": random.normal(20, 3, count).round(1),
        "diagnosis": np.where(ill, "ill", "well"),
    }


def sensors(count=400):
    """A pump in four states. Each sensor moves in some of them, and all readings scatter."""
    states, state = np.array(["normal", "leak", "clogged", "worn"]), random.randint(4, size=count)
    levels = {  # by state, and the scatter
        "voltage": ([230, 230.3, 230.6, 230.9], 0.1),
        "flow": ([80, 60, 60, 80], 3),
        "pressure": ([30, 20, 40, 30], 2),
        "current": ([12, 12, 16, 16], 0.5),
        "vibration": ([2, 2, 2, 6], 0.5),
        "temperature": ([50, 51, 70, 62], 2),
        "humidity": ([45, 45, 45, 45], 8),
    }
    readings = {
        name: (np.take(level, state) + random.uniform(-scatter, scatter, count)).round(1)
        for name, (level, scatter) in levels.items()
    }
    return readings | {"state": states[state]}


def survey(count=800):
    """Twelve answers from 1 to 5, of which the later ones follow one trait more closely."""
    trait = random.normal(size=(count, 1))
    answers = 3 + trait * np.linspace(0.3, 1.1, 12) + random.normal(0, 0.5, (count, 12))
    answers = answers.round().clip(1, 5).astype(int)
    return {f"q{number}": item for number, item in enumerate(answers.T, 1)} | {"total": answers.sum(axis=1)}


def strains(count=10, length=300):
    """Each strain descends from an earlier one, and differs from it at a few positions."""
    genomes = [random.randint(4, size=length)]
    while len(genomes) < count:
        changes = (random.random_sample(length) < 0.03) * random.randint(1, 4, length)
        genomes.append((genomes[random.randint(len(genomes))] + changes) % 4)
    sequences = ("".join("ACGT"[base] for base in genome) for genome in genomes)
    return "".join(f">strain{number}\n{bases}\n" for number, bases in enumerate(sequences, 1))


def orders():
    """Each shop numbers its receipts from 1 every day."""
    rows = [
        (shop, day, receipt) for shop in ("north", "south") for day in range(1, 8) for receipt in range(1, 21)
    ]
    table = pl.DataFrame(rows, ["shop", "day", "receipt"], orient="row")
    return table.with_columns(till=random.randint(1, 4, len(rows)), items=random.randint(1, 9, len(rows)))


prices = {"test": ["age", "weight", "urine", "blood", "scan", "x-ray"], "price": [0, 1, 5, 10, 120, 40]}
tables = {
    "patients": patients(),
    "prices": prices,
    "sensors": sensors(),
    "survey": survey(),
    "scales": {"item": [f"q{number}" for number in range(1, 13)], "scale": ["mood", "sleep"] * 6},
    "orders": orders(),
}
for name, columns in tables.items():
    pl.DataFrame(columns).write_csv(f"{name}.csv")
Path("strains.fasta").write_text(strains())
print(f"Wrote {', '.join(f'{name}.csv' for name in tables)} and strains.fasta.")
