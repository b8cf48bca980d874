"""Real tables: can a classifier tell generated rows from real rows that the method never saw?"""

from functools import partial
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import NearestNeighbors

from benchmarks.mechanisms.suites.base import DATA, Suite, Task, is_number

PEERS = ("DoWhy GOOD", "SDV copula", "SDV TVAE", "arfpy", "Tree donors")
TABLES = ("auto_mpg", "yacht", "penguins", "lalonde", "titanic", "sachs", "airfoil", "wine_red")
HELD_OUT_TABLES = ("abalone", "diamonds", "sangiovese_real", "bike_sharing")
MOST_ROWS = 2000
CHANCE = 0.02
"""Lower scores count as this, since a ratio of two scores near zero is only noise."""
_COLUMNS = {
    "titanic": "pclass sex age sibsp parch embarked fare survived",
    "bike_sharing": "season yr hr workingday weathersit temp hum windspeed casual registered cnt",
}


def read_table(name: str) -> pd.DataFrame:
    table = pd.read_csv(next((DATA / name).glob("data.csv*")))
    return table[_COLUMNS[name].split() if name in _COLUMNS else table.columns].dropna()


def load(name: str):
    table = read_table(name)
    table = table.iloc[np.random.default_rng(0).permutation(len(table))[:MOST_ROWS]]
    train, test = (table.iloc[half::2].reset_index(drop=True) for half in (0, 1))
    graph = nx.DiGraph(list(combinations(table.columns, 2)))

    def scorer(draw):
        # Small tables get more draws, since their scores are noisier.
        draws = [draw(len(test), {})[table.columns] for _ in range(2 if len(test) > 500 else 5)]
        real, *drawn = (encoded(rows, train) for rows in (test, *draws))
        nearest = NearestNeighbors(n_neighbors=1, algorithm="kd_tree").fit(encoded(train, train))
        gaps, real_gaps = (nearest.kneighbors(rows)[0] for rows in (np.vstack(drawn), real))
        figures = {
            "error": max(np.mean([_detection(real, rows) for rows in drawn]), CHANCE),
            "copies": np.mean(gaps < 1e-9),
            "real copies": np.mean(real_gaps < 1e-9),
            "nearest": np.median(gaps),
            "real nearest": np.median(real_gaps),
        }
        return {"": {key: float(value) for key, value in figures.items()}}

    return train, graph, scorer


def encoded(rows: pd.DataFrame, train: pd.DataFrame) -> np.ndarray:
    """Numbers in standard deviations of the training rows, and an indicator for each label."""
    parts = []
    for name, seen in train.items():
        if is_number(seen):
            parts.append((rows[name].astype(float) - seen.mean()) / (seen.std() or 1))
        else:
            parts += [rows[name] == level for level in sorted(seen.unique())]
    return np.column_stack(parts).astype(float)


def _detection(real: np.ndarray, drawn: np.ndarray) -> float:
    """2·AUC − 1, cross-validated."""
    areas = cross_val_score(
        HistGradientBoostingClassifier(max_iter=60, random_state=0),
        np.vstack([real, drawn]),
        np.repeat([0, 1], [len(real), len(drawn)]),
        cv=StratifiedKFold(3, shuffle=True, random_state=0),
        scoring="roc_auc",
    )
    return 2 * areas.mean() - 1


def tasks():
    for name in (*TABLES, *HELD_OUT_TABLES):
        held_out = name in HELD_OUT_TABLES
        yield Task(name, partial(load, name), PEERS, held_out, quick=name in TABLES[:3])


SUITE = Suite("realism", "Real tables", tasks, 0.45, 1.1)
