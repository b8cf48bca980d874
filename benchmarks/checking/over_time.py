"""How often `check` rejects true graphs over time and units, and finds a missing edge there."""

from functools import partial

import numpy as np
import pandas as pd

import pandas_causalda as cda
from benchmarks.checking.power import checked
from benchmarks.checking.worlds import FIRST_SEED
from benchmarks.discovery.lagged_worlds import series
from benchmarks.marketing.worlds import dynamic, marketing
from benchmarks.page import publish
from benchmarks.timing import markdown

RUNS = 12


def weekly(seed, regions):
    frame = cda.datasets.weekly_sales(regions=regions, random_state=seed)
    return frame.causal.graph, frame


def channels(seed, **options):
    spend = "channel_0, channel_1, channel_2"
    graph = cda.Graph(f"holiday -> {spend}, sales; {spend}, price -> sales")
    return graph, marketing(seed, **options).data


def short_panel(seed):
    frame = dynamic(seed, feedback=0.4).assign(z=np.random.default_rng(seed).normal(size=1200))
    return cda.Graph("x -> y; y[t-1] -> x, y; z"), frame


def clustered(seed):
    """No time. Each column has its own level in each of 30 stores, which the graph leaves out."""
    rng = np.random.default_rng(seed)
    store = rng.integers(30, size=600)
    x, y, z = rng.normal(size=(3, 30))[:, store] + rng.normal(size=(3, 600))
    return cda.Graph("x -> y; z"), pd.DataFrame({"store": store, "x": x, "y": x + y, "z": z})


def undated(world, seed):
    graph, frame = world(seed)
    return graph, frame[list(graph.nodes)]


WORLDS = {
    "`weekly_sales`, 1 region": partial(weekly, regions=1),
    "`weekly_sales`, 6 regions": partial(weekly, regions=6),
    "Shared trend and season, 1 region": channels,
    "The same, 8 regions, late peaks": partial(channels, n_regions=8, carryover="delayed"),
    "Linear series, 300 periods": partial(series, n_columns=5, n_periods=300, curved=False),
    "Curved series, 1,000 periods": partial(series, n_columns=5, n_periods=1000, curved=True),
    "Curved, 20 units of 30 periods": partial(
        series, n_columns=5, n_periods=30, curved=True, n_units=20
    ),
    "Feedback, 200 units of 6 periods": short_panel,
    "30 clusters, no time": clustered,
    "`weekly_sales`, 1 region, without its dates": partial(undated, partial(weekly, regions=1)),
    "Shared trend and season, without dates": partial(undated, channels),
}


def counts(world, seeds) -> list[int]:
    """True graphs rejected; graphs without an edge rejected; and those whose first edit adds it."""
    alarms = found = named = 0
    for seed in seeds:
        graph, frame = world(seed)
        alarms += not checked(graph, frame).passed
        edges = [*((*edge, 0) for edge in graph.edges), *(e for e in graph.lagged if e[0] != e[1])]
        edge = edges[seed % len(edges)]
        if not (result := checked(cda.Edit("remove", *edge).apply(graph), frame)).passed:
            found += 1
            named += result.suggestions[0][0] == cda.Edit("add", *edge)
    return [alarms, found, named]


def main():
    cda.set_progress(False)
    seeds = range(FIRST_SEED, FIRST_SEED + RUNS)
    lines = [[name, *counts(world, seeds)] for name, world in WORLDS.items()]
    header = ["World", "True graph rejected", "Missing edge found", "and named by the first edit"]
    print(table := markdown(header, lines))
    publish("check-over-time", table)


if __name__ == "__main__":
    main()
