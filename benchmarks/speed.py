"""Fit and sample beside DoWhy's GCM, then memory, import time and growth with size."""

import subprocess
import sys
import tracemalloc
import warnings

import numpy as np
import pandas as pd

import pandas_causalda as cda
from benchmarks.timing import duration, markdown, seconds

SAMPLED_ROWS = 200_000


def fresh_fit(df):
    cda.clear_cache()
    return df.causal.fit()


def beside_dowhy():
    from dowhy import gcm

    gcm.config.disable_progress_bars()
    for family in ("linear", "sigmoid", "neural_network"):
        df = cda.datasets.random_model(10, family=family, random_state=7).sample(
            2000, random_state=0
        )
        theirs = gcm.StructuralCausalModel(df.causal.graph.to_networkx())

        def their_fit(theirs=theirs, df=df):
            gcm.auto.assign_causal_mechanisms(theirs, df, override_models=True)
            gcm.fit(theirs, df)

        fits = seconds(lambda df=df: fresh_fit(df), 9), seconds(their_fit, 3)
        samples = (
            seconds(lambda df=df: df.causal.sample(SAMPLED_ROWS), 9),
            seconds(lambda theirs=theirs: gcm.draw_samples(theirs, SAMPLED_ROWS), 3),
        )
        for job, (ours, peer) in (("Fit 2,000 rows", fits), ("Sample 200,000 rows", samples)):
            yield f"{job}, {family}", duration(ours), duration(peer), f"{peer / ours:.1f}×"


def footprint():
    for name, df in (
        ("10 numbers", cda.datasets.random_model(10).sample(2000, random_state=0)),
        ("cows()", cda.datasets.cows()),
    ):
        df.causal.fit()
        tracemalloc.start()
        rows = df.causal.sample(1_000_000)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        ratio = peak / rows.memory_usage(deep=True).sum()
        yield f"Peak memory over the result's size, a million rows of {name}", f"{ratio:.2f}"

    def importing(module):
        return seconds(
            lambda: subprocess.run([sys.executable, "-c", f"import {module}"], check=True), 1
        )

    # Alternating evens out whatever else the machine does.
    ratios = [importing("pandas_causalda") / importing("pandas") for _ in range(11)]
    yield "Import time over that of pandas", f"{np.median(ratios):.2f}"


def shapes():
    rng = np.random.default_rng(0)
    world = cda.datasets.random_model(10, family="sigmoid", random_state=3)
    for rows in (100, 10_000, 100_000, 1_000_000):
        yield f"10 nodes, {rows:,} rows", world.sample(rows, random_state=0)
    many = cda.datasets.random_model(107, density=0.03, family="sigmoid")
    yield "107 nodes, 1,000 rows", many.sample(1000, random_state=0)
    wide = pd.DataFrame(rng.normal(size=(2000, 30)))
    wide["y"] = np.tanh(wide).sum(axis=1) + rng.normal(size=2000)
    yield "30 parents, 2,000 rows", wide.causal.attach([(parent, "y") for parent in range(30)])
    shop = rng.integers(10_000, size=50_000)
    shops = pd.DataFrame({"shop": shop.astype(str), "y": np.sin(shop) + rng.normal(size=50_000)})
    yield (
        "10,000 levels, 50,000 rows",
        shops.causal.attach("shop -> y", kinds={"shop": "categorical"}),
    )


def growth():
    for name, df in shapes():
        first = df.causal.graph.nodes[0]
        jobs = (
            lambda df=df: fresh_fit(df),
            lambda df=df: df.causal.sample(10),
            lambda df=df: df.causal.sample(SAMPLED_ROWS),
            lambda df=df, first=first: df.causal.do({first: df[first].iloc[0]}),
            lambda df=df: df.causal.augment(1000),
        )
        yield name, *(duration(seconds(job, 3)) for job in jobs)


def main():
    warnings.simplefilter("ignore")
    cda.set_progress(False)
    print(markdown(("10 columns", "pandas_causalda", "DoWhy", "Ratio"), beside_dowhy()), end="\n\n")
    print(markdown(("Footprint", "Ratio"), footprint()), end="\n\n")
    header = (
        "Frame",
        "`fit()`",
        "`sample(10)`",
        "`sample(200_000)`",
        "`do(...)`",
        "`augment(1000)`",
    )
    print(markdown(header, growth()))


if __name__ == "__main__":
    main()
