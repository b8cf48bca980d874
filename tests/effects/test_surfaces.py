"""Confounding by a place on a map."""

import numpy as np
import pandas as pd

from tests.effects.asking import ask, both_methods


def towns(seed, n=1000):
    rng = np.random.default_rng(seed)
    places, centres = rng.uniform(-1, 1, (n, 2)), rng.uniform(-1, 1, (6, 2))
    urban = np.exp(-((places[:, None] - centres) ** 2).sum(axis=2) / 0.08).sum(axis=1)
    urban /= urban.std()
    df = pd.DataFrame(places, columns=["lat", "lon"]).assign(t=urban + rng.normal(size=n))
    df["y"] = df.t + 2 * urban + rng.normal(size=n)
    return df.causal.attach("lat, lon -> t, y; t -> y")


@both_methods
def test_towns_on_a_map_are_adjusted_for(method):
    estimates = [ask(towns(seed), {"t": 2}, {"t": 1}, method=method).estimate for seed in range(6)]
    assert abs(np.mean(estimates) - 1) < 0.08


def test_a_coordinate_takes_its_surface_along_as_a_benchmark():
    table = ask(towns(0), {"t": 2}, {"t": 1}).sensitivity().table
    assert table.index.sort_values().tolist() == ["lat", "lon"]
