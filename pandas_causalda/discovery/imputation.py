"""Imputes missing values before the search, since a missing cause leaves its effects linked."""

import numpy as np
from scipy.spatial import KDTree

from pandas_causalda.base.progress import pulse
from pandas_causalda.base.types import Floats, Mask
from pandas_causalda.data.correlations import partial_correlations
from pandas_causalda.data.parents import Parents
from pandas_causalda.discovery.terms import Terms, choose, ridged, solve
from pandas_causalda.discovery.variables import Variable, as_variable
from pandas_causalda.gam.readings import find_readings
from pandas_causalda.scm import find_structural

_ROUNDS = 5
_PREDICTORS = 20
_ROWS_PER_LINE = 20
_DONORS = 5


def imputed_variables(
    table: Parents, rng: np.random.Generator, *, over_time: bool = False
) -> tuple[list[Variable], Floats]:
    """Predictive mean matching by chained equations, and the `_inflation` that comes of it.

    Structural missing values stay, as a further state of their column. Over time, rows
    that are alike in a number are often neighbours, which would pass for its codes or steps.
    """
    values = [column.copy() for column in table.values]
    random = (_missing_at_random(table, index) for index in range(len(values)))
    missing = {index: rows for index, rows in enumerate(random) if rows.any()}
    seen = [~np.isnan(column) for column in values]
    for index, rows in missing.items():
        values[index][rows] = rng.choice(values[index][seen[index]], rows.sum())
    inputs = {} if over_time else find_readings(table, range(len(values)))

    def variable(index: int) -> Variable:
        return as_variable(table.columns[index], values[index], inputs.get(index, ()), rng)

    variables = [variable(index) for index in range(len(values))]
    for _ in range(_ROUNDS if len(variables) > 1 else 0):
        for index, rows in missing.items():
            pulse()
            predictions = _predictions(
                variables[index], variables[:index] + variables[index + 1 :], seen[index]
            )
            # Equal rows take turns as donors.
            predictions += 1e-3 * rng.normal(size=predictions.shape)
            count = min(_DONORS, int(seen[index].sum()))
            near = KDTree(predictions[seen[index]]).query(
                predictions[rows], list(range(1, count + 1))
            )[1]
            donors = np.asarray(near)[np.arange(rows.sum()), rng.integers(count, size=rows.sum())]
            values[index][rows] = values[index][seen[index]][donors]
            variables[index] = variable(index)
    return variables, _inflation(variables, missing, seen)


def _inflation(variables: list[Variable], missing: dict[int, Mask], seen: list[Mask]) -> Floats:
    """For each pair, by how much the imputed table overstates the evidence of an edge.

    Imputed rows repeat the sampling error of the recorded ones. That enters a pair's partial
    correlation as far as either column is the imputed one, or is tied to it. Once most rows
    are imputed, reused donors also make steps and flat ends, which about double that error.
    """
    inflation = np.ones((len(variables),) * 2)
    if missing:
        unshared = 1 - partial_correlations(np.array([each.bounded[0] for each in variables])) ** 2
        for index, rows in missing.items():
            uses = rows.sum() / seen[index].sum()
            excess = uses * (1 + rows.mean())
            inflation += excess * (1 - np.outer(unshared[index], unshared[index]))
    return inflation


def _missing_at_random(table: Parents, index: int) -> Mask:
    """The column's missing values that no other column decides."""
    missing = np.isnan(table.values[index])
    if not missing.any():
        return missing
    unknown = [np.isnan(values) | (other == index) for other, values in enumerate(table.values)]
    return missing & ~find_structural(table, unknown, missing)[1]


def _predictions(variable: Variable, others: list[Variable], seen: Mask) -> Floats:
    """A row for each of the table's, with what an additive regression expects of the column."""
    targets = (variable.bounded[:1] if variable.scales else variable.bounded)[:, seen]
    centred = targets - targets.mean(axis=1, keepdims=True)
    others = sorted(others, key=lambda other: -np.abs(other.bounded[:, seen] @ centred.T).max())
    # The first lines go unpenalised: a shrunk slope would leave the column's neighbours linked.
    free = min(int(seen.sum()) // _ROWS_PER_LINE, _PREDICTORS)
    groups = [group for other in others[:free] for group in other.groups]
    for other in others[free:_PREDICTORS]:
        sizes = np.r_[[10.0] * len(other.line), other.sizes]
        groups += [(np.vstack([other.line, other.curve]), sizes), *other.groups[1:]]
    terms = Terms.of([np.ones((1, len(seen))), *(other.line for other in others[:free])], groups)
    rows = terms.rows[:, seen]
    gram = rows @ rows.T
    kept, penalties, _ = choose(terms.on(seen), targets, gram)
    slopes = solve(ridged(gram[kept[:, None], kept], penalties), rows[kept] @ targets.T)
    return terms.rows[kept].T @ slopes
