"""Several numeric outcomes, and a questionnaire's scales."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from reducts import InputError, select_columns, write_report, write_table

SCALES = {"calm": ["c1", "-c2", "c3", "c4"], "bold": ["b1", "b2", "-b3", "b4"]}


def answers(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"age": rng.integers(20, 60, rows)})
    for items in SCALES.values():
        trait = rng.normal(size=rows)
        for place, item in enumerate(items):
            scored = (
                (3 + trait * (0.5 + place / 4) + rng.normal(size=rows) * 0.8).round().clip(1, 5).astype(int)
            )
            frame[item.lstrip("-")] = 6 - scored if item[0] == "-" else scored
    return frame


def scored(frame, items):
    return pd.concat([6 - frame[item[1:]] if item[0] == "-" else frame[item] for item in items], axis=1)


def totals(frame):
    return np.column_stack([scored(frame, items).sum(axis=1) for items in SCALES.values()])


def r2(truth, estimate):
    return 1 - np.square(truth - estimate).mean(axis=0) / truth.var(axis=0)


@pytest.mark.parametrize("seed", range(3))
def test_the_form_is_the_best_of_all_and_its_key_gives_the_printed_scores(seed):
    frame, fresh = answers(400, seed), answers(300, 9)
    found = select_columns(frame, scales=SCALES, per_scale=2, test=fresh, random_state=0)

    def fit(form):
        X = np.column_stack([np.ones(400), frame[list(form)]])
        return r2(totals(frame), X @ np.linalg.lstsq(X, totals(frame))[0]).mean()

    pairs = (combinations([item.lstrip("-") for item in items], 2) for items in SCALES.values())
    assert found.attributes == max((one + other for one, other in product(*pairs)), key=fit)
    for truth, (name, key) in zip(totals(fresh).T, found.scales.items(), strict=True):
        estimate = key.intercept + sum(weight * fresh[item] for item, weight in key.weights.items())
        assert found.evidence.by_outcome[name].score == pytest.approx(r2(truth, estimate.to_numpy()))
        covariances = scored(frame, [item for item in SCALES[name] if item.lstrip("-") in key.items]).cov()
        assert key.alpha == pytest.approx(4 * covariances.iloc[0, 1] / covariances.to_numpy().sum())
    assert found.evidence.score == pytest.approx(
        np.mean([each.score for each in found.evidence.by_outcome.values()])
    )


def test_skipped_items_are_prorated_and_the_totals_are_written(tmp_path):
    frame = answers(200, 0).astype(float)
    frame.loc[0, "c1"] = frame.loc[1, ["c1", "c2", "c3"]] = np.nan
    frame.to_csv(tmp_path / "t.csv", index=False)
    lines = [f"{item},{name}\n" for name, items in SCALES.items() for item in items]
    (tmp_path / "s.csv").write_text("item,scale\n" + "".join(lines))
    found = select_columns(tmp_path / "t.csv", scales=tmp_path / "s.csv", max_size=3, random_state=0)
    assert (found.rows, len(found.attributes), list(found.set_aside)) == (199, 3, ["age"])
    assert "skipped in 2 rows" in " ".join(found.notes)
    write_table(found, tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").calm[0] == pytest.approx(
        4 * scored(frame, SCALES["calm"]).iloc[0].mean()
    )
    write_report(found, tmp_path / "page.html")
    assert "The scoring key" in (tmp_path / "page.html").read_text("utf-8")


def test_one_scale_is_shortened_to_the_allowed_loss():
    found = select_columns(answers(500, 0), scales={"calm": SCALES["calm"]}, max_loss=0.1, random_state=0)
    assert len(found.attributes) == 3
    assert found.evidence.by_outcome["calm"].score == found.evidence.score > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scales": {"calm": ["c1", "c9"]}}, "c9"),
        ({"scales": {"calm": ["c1", "-c1"]}}, "twice"),
        ({"scales": {"calm": ["c1", "word"]}}, "word"),
        ({"scales": {"c1": ["c1", "c2"]}}, "name of an item"),
        ({"scales": SCALES, "y": "age"}, "gives the outcomes"),
        ({"scales": SCALES, "per_scale": 1, "max_size": 3}, "exclude each other"),
    ],
)
def test_faulty_scales_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        select_columns(answers(60, 0).assign(word=["often", "never"] * 30), **options)


def test_several_numbers_get_an_r2_each_whatever_their_units():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 5)), columns=list("abcde"))
    frame["small"], frame["large"] = frame.a.abs() / 1000, 1000 * (frame.c + rng.normal(size=600))
    found = select_columns(frame[:400], ["small", "large"], test=frame[400:], random_state=0)
    scores = found.evidence.by_outcome
    assert (found.attributes, found.evidence.metric) == (("a", "c"), "r2")
    assert scores["small"].score > 0.95
    assert scores["large"].score == pytest.approx(0.5, abs=0.12)


def test_two_flags_are_still_crossed_into_classes():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (100, 3)), columns=list("abc"))
    assert select_columns(frame.assign(y=frame.a, z=frame.b), ["y", "z"], folds=2).evidence.metric == "auc"
