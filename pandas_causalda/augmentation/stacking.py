"""Observed and synthetic rows in one frame, told apart by the index."""

from copy import deepcopy
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.augmentation.others import draw_others
from pandas_causalda.base.messages import listing, warn
from pandas_causalda.base.noise import Noise
from pandas_causalda.base.types import Name
from pandas_causalda.data.origins import (
    HISTORY,
    ORIGINS,
    Marks,
    free_name,
    history_level,
    split_marks,
)
from pandas_causalda.data.panels.panel import field, level_names
from pandas_causalda.io.attrs import other_attrs
from pandas_causalda.model import CausalModel, scenarios
from pandas_causalda.scm import by_node, check_size, conform


def augment(model: CausalModel, frame: pd.DataFrame, n: int, **options: Any) -> pd.DataFrame:
    """The frame's rows, then ``model.sample(n, **options)``, under an index level ``origin``.

    Rows that an earlier call marked as synthetic stay so.
    """
    observed, marks = split_marks(frame, model.graph.nodes)
    check_size(n, 8 * (len(model.graph.nodes) + observed.shape[1] + 4))
    if model.specification.others == "model" and not isinstance(options["random_state"], Integral):
        # The rows without the intervention must have the same noise.
        options["random_state"] = int(
            Noise.seeded(options["random_state"]).generator().integers(2**62)
        )
    synthetic = model.sample(n, **options)
    if (weights := model.specification.weights) is not None and weights in observed:
        observed, synthetic[weights] = _with_mean_weight(observed, weights)
    outside = [label for label in observed.columns if label not in synthetic.columns]
    if model.specification.others == "model" and outside and n:
        natural, noise = _natural(model, synthetic, options), Noise.seeded(options["random_state"])
        keep = options["missing"] == "keep"
        drawn = draw_others(
            model.specification, frame, outside, natural, noise.branch("others"), missing=keep
        )
        others = pd.DataFrame(drawn).set_axis(synthetic.index)
        synthetic = pd.concat([synthetic, others], axis=1)
    elif outside and n:
        _warn_of_empty(model, outside)
    return _stack(observed, marks, synthetic)


def _warn_of_empty(model: CausalModel, outside: list[Any]) -> None:
    panel = model.scm.panel
    remedy = "Add them to the graph, or attach it with others='model' to have them generated."
    placed = [label for label in outside if panel and label in panel.names]
    if placed and panel and panel.timeline and not panel.time_stated:
        remedy = (
            f"Attach it with time={panel.timeline.name!r} to get whole histories, "
            f"with {listing(placed)} filled in."
        ) + f" For the others: {remedy}" * (placed != outside)
    warn(
        f"The synthetic rows have no values for {listing(outside)}, which the graph does not "
        f"name. {remedy}"
    )


def _natural(model: CausalModel, synthetic: pd.DataFrame, options: dict[str, Any]) -> pd.DataFrame:
    """The new rows as they were before any intervention, in the columns where that is known."""
    if not options["do"]:
        return synthetic
    plans = [model.scm.plan(do) for do in scenarios(options["do"])]
    affected = {name for plan in plans for name in plan.affected()}
    rest = synthetic.drop(columns=list(affected))
    # A condition on what the intervention reaches picks other rows without it.
    if affected.intersection(by_node(model.graph, options["given"], "given")):
        return rest
    options = {**options, "do": [{}] * len(plans)}
    untouched = model.sample(len(synthetic), **options)
    return untouched if untouched[rest.columns].equals(rest) else rest


def _with_mean_weight(observed: pd.DataFrame, name: Name) -> tuple[pd.DataFrame, float]:
    """The rows, with their weights in a dtype that can hold the mean, and that mean."""
    mean = float(observed[name].astype(float).mean())
    if observed[name].dtype.kind != "f" and not (
        mean.is_integer() and observed[name].dtype.kind in "iu"
    ):
        observed = observed.astype({name: float})
    return observed, mean


def _stack(observed: pd.DataFrame, marks: Marks, synthetic: pd.DataFrame) -> pd.DataFrame:
    n = len(synthetic)
    outside = [label for label in observed.columns if label not in synthetic.columns]
    columns = {}
    for position, (label, series) in enumerate(observed.items()):
        old = series.reset_index(drop=True)
        columns[position] = _padded(old, n) if label in outside else _joined(old, synthetic[label])
    result = pd.DataFrame(columns, copy=False)
    result.columns, result.index = observed.columns, _stacked_index(observed, marks, synthetic)
    result.attrs = deepcopy(other_attrs(observed))
    return result


def _joined(old: "pd.Series[Any]", new: "pd.Series[Any]") -> "pd.Series[Any]":
    if not len(new):
        return old.copy()
    new = conform(new, old)
    if isinstance(old.dtype, pd.CategoricalDtype):  # which may have gained levels
        old = old.astype(new.dtype)
    return pd.concat([old, new], ignore_index=True)


def _padded(series: "pd.Series[Any]", n: int) -> "pd.Series[Any]":
    """The series with n missing values after it, in a dtype that can hold them."""
    if not n:
        return series.copy()
    nullable: pd.Series[Any] = _nullable(series)
    return nullable.reindex(pd.RangeIndex(len(series) + n))


def _nullable(values: Any) -> Any:
    plain = isinstance(values.dtype, np.dtype) and values.dtype.kind in "iub"
    return values.astype(pd.array(np.empty(0, values.dtype)).dtype) if plain else values


def _stacked_index(observed: pd.DataFrame, marks: Marks, synthetic: pd.DataFrame) -> pd.MultiIndex:
    """Histories have a level of their own, and fill the levels that hold the time or the unit."""
    n = len(synthetic)
    index, total = observed.index, len(observed) + n
    filled = {
        level: name
        for level, name in enumerate(level_names(observed))
        if name in synthetic.columns and name not in observed.columns
    }
    origin = np.pad(marks.synthetic.astype(np.int8), (0, n), constant_values=1)
    taken = {*observed.columns}

    def free(name: Any) -> Any:
        taken.add(name := free_name(name, taken))
        return name

    old_names = [free(name) for name in index.names]
    counts_on = index.dtype.kind in "iu" and index.is_unique and not index.hasnans and not filled
    if counts_on and (start := int(index.max()) + 1) + n < 2**63:
        labels = np.concatenate([index.to_numpy(dtype=np.int64), np.arange(start, start + n)])
        # Sorted levels keep slices of the result quick and free of warnings.
        order = np.concatenate([labels[: len(index)].argsort(), np.arange(len(index), total)])
        ranks = np.empty(total, dtype=np.intp)
        ranks[order] = np.arange(total)
        levels: list[Any] = [ORIGINS, labels[order]]
        codes: list[Any] = [origin, ranks]
        names = [free("origin"), *old_names]
    else:
        multi = index if isinstance(index, pd.MultiIndex) else pd.MultiIndex.from_arrays([index])
        levels = [ORIGINS, np.arange(total), *map(_nullable, multi.levels)]
        codes = [origin, np.arange(total)]
        codes += [np.pad(level, (0, n), constant_values=-1) for level in multi.codes]
        names = [free("origin"), free("row"), *old_names]
        for level, name in filled.items():
            both = _joined(field(observed, name), synthetic[name])
            codes[2 + level], levels[2 + level] = pd.factorize(both, sort=True)
    if synthetic.index.nlevels > 1 or marks.histories.any():
        earlier = np.maximum(marks.histories, marks.synthetic)
        histories = np.append(earlier, earlier.max() + history_level(synthetic).clip(1))
        levels.insert(1, np.arange(histories.max() + 1))
        codes.insert(1, histories)
        names.insert(1, free(HISTORY))
    return pd.MultiIndex(levels, codes, names=names, verify_integrity=False)
