"""How often a rule is imposed on a table that has none, and how often a true one is found."""

import warnings

import numpy as np
import pandas as pd

import pandas_causalda as cda
from benchmarks.mechanisms.knowledge import WITHOUT_RELATION
from benchmarks.page import publish
from benchmarks.timing import markdown

SIZES = (20, 50, 200, 1000)
TABLES = 200
WIDTH = 24


def _mixed(scores, rng):
    """Amounts, counts, flags, labels and zero-inflated amounts, a third with missing values."""
    kinds = (
        lambda z: (50 + 10 * z + rng.normal(0, 10)).round(1),
        lambda z: rng.poisson(np.exp(rng.normal(1, 0.7) + z / 2)),
        lambda z: z > rng.normal(0.5, 0.6),
        lambda z: np.array([*"abcd"])[
            (z[:, None] * [1, 0, -1, 0] + rng.gumbel(size=(len(z), 4))).argmax(1)
        ],
        lambda z: np.exp(z) * (z > rng.normal(0, 0.5)),
        lambda z: np.rint(3 + z).clip(1, 5),
    )
    table = pd.DataFrame({f"x_{i}": kinds[i % len(kinds)](z) for i, z in enumerate(scores)})
    holes = rng.random(table.shape) < 0.1 * (np.arange(len(scores)) % 3 == 0)
    return table.mask(holes)


def _independent(rng, n):
    return _mixed(rng.normal(size=(WIDTH, n)), rng)


def _correlated(rng, n):
    return _mixed((rng.normal(size=n) + rng.normal(size=(WIDTH, n))) / 2**0.5, rng)


def _amounts(correlation):
    def process(rng, n):
        shared, own = rng.normal(size=(n, 1)), rng.normal(size=(n, 6))
        scores = correlation**0.5 * shared + (1 - correlation) ** 0.5 * own
        return pd.DataFrame(np.exp(rng.normal(3, 1, 6) + rng.uniform(0.3, 0.8, 6) * scores))

    return process


def _rare_flags(rng, n):
    return pd.DataFrame(rng.random((n, WIDTH)) < rng.uniform(0.01, 0.2, WIDTH)).add_prefix("has_")


def _pair(process):
    return lambda rng, n: pd.DataFrame(dict(zip("xy", process(rng, n), strict=True)))


WITHOUT_RULE = {name: _pair(process) for name, process in WITHOUT_RELATION.items()} | {
    f"{WIDTH} independent columns of mixed kinds": _independent,
    f"{WIDTH} such columns, correlated at 0.5": _correlated,
    f"{WIDTH} rare independent flags": _rare_flags,
    "6 skewed amounts of different sizes, independent": _amounts(0),
}
# Often no row crosses, just as no row has more clicks than impressions.
LIKE_A_RULE = {f"The same, correlated at {r}": _amounts(r) for r in (0.5, 0.9)}
WITH_RULE = {
    "Four dummies": lambda rng, n: pd.get_dummies(rng.integers(4, size=n), prefix="plan"),
    "Three rounded parts of 100": lambda rng, n: pd.DataFrame(
        100 * rng.dirichlet([4, 2, 1], n)
    ).round(1),
    "A start and a later end": _pair(
        lambda rng, n: (x := rng.uniform(0, 100, n), x + rng.gamma(2, 3, n))
    ),
}


def share_with_rules(process, n, tables=TABLES):
    """Of tables whose graph has no edges."""
    imposed = 0
    for seed in range(tables):
        df = process(np.random.default_rng([n, seed]), n)
        model = cda.CausalModel(cda.Graph([], nodes=df.columns), time=None, unit=None).fit(df)
        imposed += bool(model.scm.ties.groups or model.scm.ties.missing)
    return imposed / tables


def main():
    warnings.simplefilter("ignore")
    rows = [
        (name, truth, *(f"{share_with_rules(process, n):.1%}" for n in SIZES))
        for truth, processes in (("no", WITHOUT_RULE | LIKE_A_RULE), ("yes", WITH_RULE))
        for name, process in processes.items()
    ]
    text = markdown(("The table", "True rule", *(f"{n:,} rows" for n in SIZES)), rows)
    print(text)
    publish("chance ties", text)


if __name__ == "__main__":
    main()
