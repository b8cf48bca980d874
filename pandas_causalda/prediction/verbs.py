"""`predict` and `impute`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import warn
from pandas_causalda.base.noise import Noise
from pandas_causalda.base.progress import progress
from pandas_causalda.base.types import Floats, Name, RandomState
from pandas_causalda.data.columns import Column
from pandas_causalda.data.columns.notes import unseen_note
from pandas_causalda.data.rows import Rows
from pandas_causalda.prediction.calibration import extrapolated
from pandas_causalda.prediction.damping import damped
from pandas_causalda.scm import (
    FittedModel,
    Node,
    conform,
    draw_posterior,
    encode_rows,
    expect_posterior,
    graph_column,
    graph_columns,
    obey_rules,
    with_history,
)

_CHAINS = 8
"""Gibbs samplers for a row with several missing values. Their noise adds a few percent of error."""


def predict(
    model: FittedModel, frame: pd.DataFrame, target: Any, *, probabilities: bool = False
) -> "pd.Series[Any] | pd.DataFrame":
    """See ``df.causal.predict``."""
    target = graph_column(model.graph, target)
    column = model.nodes[target].column
    if probabilities and not column.n_levels:
        raise ValueError(
            f"{target!r} holds numbers, so it has an expected value and no probabilities. If they "
            f"are classes, attach the graph with kinds={{{target!r}: 'categorical'}}."
        )
    whole = frame if target in frame.columns else _with_empty(frame, target)
    _check(model, whole, ignored=target)
    rows = encode_rows(model.nodes, frame.drop(columns=[target], errors="ignore"))
    with progress("Predicting", 1, "column"):
        answers = _expected(model, whole, rows, [target])[target]
    if probabilities:
        levels = column.series(np.arange(float(column.n_levels)))
        return pd.DataFrame(answers, index=frame.index, columns=pd.Index(levels))
    return _best_guess(column, answers, rounded=False).set_axis(frame.index)


def impute(
    model: FittedModel, frame: pd.DataFrame, *, draw: bool = True, random_state: RandomState = None
) -> pd.DataFrame:
    """See ``df.causal.impute``."""
    _check(model, frame)
    noise, rows = Noise.seeded(random_state), encode_rows(model.nodes, frame)
    names = [name for name in model.nodes if frame[name].hasnans]
    result = frame.copy()
    if not names:
        return result
    with progress("Imputing", 1, "table"):
        if draw:
            drawn = _drawn(model, frame, rows, names, noise)
            filled = {name: model.nodes[name].column.series(drawn[name]) for name in names}
        else:
            means = _expected(model, frame, rows, names)
            filled = {n: _best_guess(model.nodes[n].column, means[n], rounded=True) for n in names}
            filled |= _within_rules(model, rows, filled)
    for name, values in filled.items():
        old = frame[name].reset_index(drop=True)
        new = conform(values, old)
        if model.nodes[name].column.writes_placeholders:  # for the values that do not exist
            new = new.mask(np.isnan(model.nodes[name].column.read(values)))
        if old.dtype != new.dtype:  # a model of other rows may know more levels
            old = old.astype(new.dtype if isinstance(old.dtype, pd.CategoricalDtype) else object)
        result[name] = old.mask(old.isna() & new.notna(), new).set_axis(frame.index)
    return result


def _within_rules(
    model: FittedModel, rows: Rows, guesses: dict[Name, "pd.Series[Any]"]
) -> dict[Name, "pd.Series[Any]"]:
    """The guesses of the tied columns, moved so that they obey the rules."""
    for name, guess in guesses.items() if model.ties.groups else ():
        values = model.nodes[name].column.encode(guess)
        rows.values[name] = np.where(rows.recorded(name), rows.values[name], values)
    obey_rules(model.ties, model.nodes, rows, Noise("prediction"))
    tied = (model.nodes[name].column for name in guesses if name in model.ties.of)
    return {column.name: column.series(rows.values[column.name]) for column in tied}


def _expected(
    model: FittedModel, frame: pd.DataFrame, rows: Rows, names: list[Name]
) -> dict[Name, Floats]:
    noise = Noise("prediction")
    if not model.panel:
        return _means(model.nodes, rows, names, noise)
    return {
        name: _means(nodes, part, [name], noise)[name]
        for name, nodes, part in with_history(model.plan(), frame, rows, names, noise)
    }


def _means(
    nodes: Mapping[Name, Node], rows: Rows, names: list[Name], noise: Noise
) -> dict[Name, Floats]:
    means = expect_posterior(nodes, rows, names, noise, _CHAINS)
    for name in names:
        far, moved = damped(nodes, rows, name)
        if len(far):
            means[name][far] = expect_posterior(nodes, moved, [name], noise, _CHAINS)[name]
        if not nodes[name].column.n_levels:
            means[name] = extrapolated(nodes, rows, name, means[name][:, 0])[:, None]
    return means


def _drawn(
    model: FittedModel, frame: pd.DataFrame, rows: Rows, names: list[Name], noise: Noise
) -> dict[Name, Floats]:
    if not model.panel:
        draw_posterior(model.nodes, rows, noise)
        obey_rules(model.ties, model.nodes, rows, noise)
        return {name: rows.seen(name) for name in names}
    imputed = dict(rows.missing)
    for name, nodes, part in with_history(model.plan(), frame, rows, names, noise):
        draw_posterior(nodes, part, noise.branch(name))
        # The columns that follow take this one as recorded, which makes the draws joint.
        rows.values[name] = part.seen(name)
        rows.missing[name] = np.isnan(rows.values[name])
    obey_rules(model.ties, model.nodes, replace(rows, missing=imputed), noise)
    return rows.values


def _best_guess(column: Column, answers: Floats, *, rounded: bool) -> "pd.Series[Any]":
    """The likeliest label, or the mean, which is ``rounded`` to a valid value or is a float."""
    means = answers[:, 0]
    if column.n_levels:
        return column.series(np.where(np.isnan(means), np.nan, answers.argmax(axis=1)))
    if rounded or column.kind in ("datetime", "timedelta"):
        support = column.support
        # A mean gets beyond the values seen only by a trend or a formula, which it must keep.
        outside = support.grid.nearest(means) if support.grid else means
        inside = (means >= support.low) & (means <= support.high)
        return column.series(np.where(inside, support.snap(np.nan_to_num(means)), outside))
    return pd.Series(means, name=column.name)


def _with_empty(frame: pd.DataFrame, name: Name) -> pd.DataFrame:
    frame = frame.copy(deep=False)
    frame[name] = None
    return frame


def _check(model: FittedModel, frame: pd.DataFrame, ignored: Name | None = None) -> None:
    for name in graph_columns(model.graph, frame):
        if name != ignored and (note := unseen_note(model.nodes[name].column, frame[name])):
            warn(note)
