"""How often the 95% intervals of ``effect`` hold the truth."""

import argparse
import json
import warnings
from itertools import product
from pathlib import Path

import pandas as pd

import pandas_causalda as cda
from benchmarks.effects.worlds import WORLDS
from benchmarks.page import publish
from benchmarks.timing import markdown

SIZES = (300, 3000)
FIRST_SEED = 70_000
"""Development used seeds below 1,000."""


def run(method, world, size, seed):
    # Worlds with one seed would share their confounders, and so their luck.
    seed += 1000 * list(WORLDS["model"]).index(world) + 500 * SIZES.index(size)
    case = WORLDS[method][world](size, seed)
    result = case.frame.causal.effect(
        case.outcome, **case.options, method=method, random_state=seed
    )
    low, high = result.interval
    covered = low <= case.truth <= high
    return {"covered": covered, "width": high - low, "error": result.estimate - case.truth}


def runs(count, log):
    """Every run's figures. Those in the log are not run again."""
    records = list(map(json.loads, log.read_text().splitlines())) if log and log.exists() else []
    done = {tuple(record["key"]): record for record in records}
    for seed, method in product(range(FIRST_SEED, FIRST_SEED + count), WORLDS):
        for key in product([method], WORLDS[method], SIZES, [seed]):
            if key not in done:
                done[key] = {"key": key, **run(*key)}
                if log:
                    with log.open("a") as file:
                        print(json.dumps(done[key]), file=file)
            yield dict(zip(("method", "world", "size"), key, strict=False)) | done[key]


def table(figures):
    def cells(own):
        error = (own.error**2).mean() ** 0.5
        return f"{own.covered.mean():.0%}", f"{own.width.mean():.3g}", f"{error:.2g}"

    rows = []
    for method, own in figures.groupby("method", sort=False):
        for world, some in own.groupby("world", sort=False):
            by_size = (cell for _, part in some.groupby("size") for cell in cells(part))
            rows.append((f"`{method}`", world, *by_size))
        pooled = f"**{own.covered.mean():.1%} of all {len(own):,} runs**"
        shares = own.groupby("size").covered.mean()
        by_size = (cell for share in shares for cell in (f"**{share:.1%}**", "", ""))
        rows.append((f"`{method}`", pooled, *by_size))
    header = [name for size in SIZES for name in (f"Covered, {size:,} rows", "Width", "RMSE")]
    return markdown(("Method", "World", *header), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=25, help="for each world, size and method")
    parser.add_argument("--log", type=Path, help="a file of finished runs, to resume from")
    options = parser.parse_args()
    cda.set_progress(False)
    warnings.simplefilter("ignore", cda.CausalWarning)
    print(text := table(pd.DataFrame(runs(options.runs, options.log))))
    publish("effects-coverage", text)


if __name__ == "__main__":
    main()
