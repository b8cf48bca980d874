"""Your own conditional density estimator: the values of the nearest rows."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

import pandas_causalda as cda


class Neighbours:
    description = "nearest neighbours"

    def __init__(self, k=25):
        self.k = k

    def fit(self, parents, values, column):
        points = np.column_stack(parents.values)
        self.scale = points.std(axis=0)
        self.search = NearestNeighbors(n_neighbors=self.k).fit(points / self.scale)
        self.values = values
        return self

    def evaluate(self, parents, noise):
        """Low noise picks a low neighbour, and high noise a high one."""
        ranks = (noise * self.k).astype(int)
        return self._sorted_neighbours(parents)[np.arange(len(noise)), ranks]

    def recover(self, parents, values):
        """The share of neighbours at or below each value."""
        return (self._sorted_neighbours(parents) <= values[:, None]).mean(axis=1)

    def _sorted_neighbours(self, parents):
        points = np.column_stack(parents.values) / self.scale
        return np.sort(self.values[self.search.kneighbors(points, return_distance=False)], axis=1)


if __name__ == "__main__":
    cda.check_mechanism(Neighbours())
    df = cda.datasets.marketing()
    model = cda.CausalModel(df.causal.graph, mechanisms={"visits": Neighbours()}).fit(df)
    print(model)
    print(df.causal.using(model).do(search=20, random_state=0).head())
