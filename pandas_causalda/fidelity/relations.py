"""How often synthetic rows break the constraints of the real rows, and whether that is a fault."""

from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.fidelity.checks import Check, percent
from pandas_causalda.fidelity.constraints import Constraint, constraints_of
from pandas_causalda.fidelity.pair import Pair
from pandas_causalda.fidelity.significance import fisher_p_value
from pandas_causalda.graph import Graph

_FEWEST_ROWS, _MOST_ROWS = 1000, 20_000
_WORK = 20_000_000
"""Bounds rows × columns²."""


def check_relations(
    pair: Pair, graph: Graph | None, labels: "pd.Index[Any]", rng: np.random.Generator
) -> Check:
    """``labels`` is the index of the synthetic rows."""
    most = min(max(_WORK // len(pair.columns) ** 2, _FEWEST_ROWS), _MOST_ROWS)
    rows = pair.some(most, 5 * most, rng)
    labels, pair = labels[rows[rows >= pair.n_real] - pair.n_real], pair.take(rows)
    n, m = pair.n_real, pair.n_synthetic
    rules = constraints_of(pair, graph)
    table = pd.DataFrame(
        {
            "synthetic": np.array([rule.broken.mean() for rule in rules]),
            "real": np.array([rule.lone / n for rule in rules]),
            "passed": np.array([_passes(rule, pair) for rule in rules], dtype=bool),
            "example": np.fromiter(
                (
                    labels[int(rule.broken.argmax())] if rule.broken.any() else None
                    for rule in rules
                ),
                dtype=object,
            ),
        },
        index=pd.Index([rule.text for rule in rules], name="relation"),
    ).sort_values(["passed", "synthetic"], ascending=[True, False], kind="stable")
    broken = sum((rule.broken for rule in rules), np.zeros(m)) > 0
    real = min(float(table["real"].sum()), 1.0)
    return Check(float(broken.mean()), real, bool(table["passed"].all()), _finding(table), table)


def _passes(rule: Constraint, pair: Pair) -> bool:
    """Rows that vary together break a rule together, so each block of them counts once."""
    n = pair.n_real
    if not pair.places or not rule.broken.any():
        return fisher_p_value(int(rule.broken.sum()), len(rule.broken), rule.lone, n) >= rule.alpha
    for blocks in pair.places.blocks:
        real, synthetic = blocks[:n], blocks[n:]
        count, size, real_size = (
            len(np.unique(x)) for x in (synthetic[rule.broken], synthetic, real)
        )
        if fisher_p_value(count, size, min(rule.lone, real_size), real_size) >= rule.alpha:
            return True
    return False


def _finding(table: pd.DataFrame) -> str:
    if failed := int((~table["passed"]).sum()):
        others = f" {failed - 1:,} more rule{'s break' if failed > 2 else ' breaks'}."
        share = percent(table["synthetic"].iloc[0])
        return f'{share} of the rows break the rule "{table.index[0]}".{others * (failed > 1)}'
    if table["synthetic"].any():
        return "Some rows break a rule, but no more than new real rows might."
    return "Every rule holds." if len(table) else "The real rows show no exact rule."
