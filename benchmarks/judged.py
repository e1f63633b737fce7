"""The model and selection, judged by the better of LightGBM and a linear model: python benchmarks/judged.py

It needs the extra `bench`. Each table is dealt to three folds, of which two are used, with at most 1,000
training rows. Scores are in points.
"""

import numpy as np
import pandas as pd
from common import heading, line
from held_out import MOST_TRAINING_ROWS, names, read
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.preprocessing import StandardScaler

import reducts


def peer(X, y, training, held_out, *, numeric, linear):
    frame = pd.get_dummies(X).astype(float)
    if linear:
        numbers = frame.fillna(frame.median()).to_numpy()
        numbers = StandardScaler().fit(numbers[training]).transform(numbers)
        model = RidgeCV(np.logspace(-3, 3, 13)) if numeric else LogisticRegression(C=0.3, max_iter=200)
    else:
        numbers, leaf = frame.to_numpy(), 10 if len(training) < 300 else 20
        model = (LGBMRegressor if numeric else LGBMClassifier)(verbose=-1, max_bin=63, min_child_samples=leaf)
    model.fit(numbers[training], y[training])
    truth = y[held_out]
    if numeric:
        return 100 * r2_score(truth, model.predict(numbers[held_out]))
    by_class = zip(model.classes_, model.predict_proba(numbers[held_out]).T, strict=True)
    return 100 * np.mean([roc_auc_score(truth == c, chances) for c, chances in by_class if c in truth])


def figures(name, fold):
    (X, y), numeric = read(name), name.startswith("r-")
    splitter = (KFold if numeric else StratifiedKFold)(3, shuffle=True, random_state=0)
    training, held_out = list(splitter.split(X, y))[fold]
    training = np.random.default_rng(0).permutation(training)[:MOST_TRAINING_ROWS]
    scores = {way: peer(X, y, training, held_out, numeric=numeric, linear=way) for way in (True, False)}
    linear = max(scores, key=scores.get)
    test = X.iloc[held_out], y[held_out]
    selection = reducts.select_columns(X.iloc[training], y[training], test=test, split="shuffled")
    kept = peer(X[list(selection.attributes)], y, training, held_out, numeric=numeric, linear=linear)
    return (
        100 * selection.evidence.full_score - scores[linear],
        len(selection.attributes),
        scores[linear] - kept,
    )


if __name__ == "__main__":
    heading("Against the better peer", "table", "our model's lead", "columns kept", "score lost")
    rows = []
    for name in (*names("c"), *names("r")):
        rows.append(np.mean([figures(name, fold) for fold in (0, 1)], axis=0))
        line(name, *rows[-1])
    line("mean", *np.mean(rows, axis=0))
