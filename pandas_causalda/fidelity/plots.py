"""A report as one figure: real rows in grey, and synthetic rows in orange."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from pandas_causalda.base.types import Floats
from pandas_causalda.data.columns import Column
from pandas_causalda.data.encoding import by_frequency
from pandas_causalda.display.lettering import shorten
from pandas_causalda.display.notebook import BLUE, GREY, ORANGE, Picture, new_picture
from pandas_causalda.fidelity.checks import Check
from pandas_causalda.fidelity.pair import Pair

_ACROSS, _MOST_COLUMNS, _MOST_LEVELS = 4, 8, 5
_SIDES = {"real": GREY, "synthetic": ORANGE}


def plot(checks: Mapping[str, Check], pair: Pair) -> Picture:
    shown = checks["marginals"].details["passed"].head(_MOST_COLUMNS)
    encoded = {column.name: (column, values) for column, values in pair}
    down = -(-len(shown) // _ACROSS)
    with new_picture(820, 270 + 135 * down) as figure:
        top, bottom = figure.subfigures(2, height_ratios=[250, 20 + 135 * down])  # type: ignore[misc]
        pairs, *series, classifier, copies = top.subplots(1, 3 + ("series" in checks))
        _agreement(pairs, checks["dependence"].details, "correlation", "Pairs of columns")
        pairs.set_xlabel("correlation in real rows")
        for axes in series:
            _agreement(axes, checks["series"].details, "value", "Series", lowest=0)
            axes.set_xlabel("real persistence or spread")
        _curves(classifier, checks["classifier"], "Classifier", "real rows taken for synthetic")
        classifier.set_ylabel("synthetic rows caught")
        _curves(copies, checks["copies"], "Copies", "nearest real row / next")
        copies.set_ylabel("share of rows below")
        for place, (name, passed) in enumerate(zip(shown.index, shown, strict=True)):
            axes = bottom.add_subplot(down, _ACROSS, place + 1)
            column, values = encoded[name]
            (_bars if column.n_levels else _histogram)(axes, column, values, pair.n_real)
            _title(axes, shorten(str(name), 140, 12), passed)
        if len(encoded) > len(shown):
            bottom.suptitle(f"The {len(shown)} of {len(encoded)} columns that differ most", size=9)
        keys = [Patch(color=colour, label=side) for side, colour in _SIDES.items()]
        top.legend(handles=keys, loc="outside upper center", ncols=2)
    return figure


def _title(axes: Axes, text: str, passed: bool) -> None:
    axes.set_title(text if passed else f"{text}: fails", weight="normal" if passed else "bold")


def _agreement(axes: Axes, table: pd.DataFrame, measure: str, title: str, lowest: int = -1) -> None:
    axes.plot([lowest, 1], [lowest, 1], color=GREY, linewidth=1)
    for passed, colour, marker in ((True, ORANGE, "."), (False, BLUE, "x")):
        if len(pairs := table[table["passed"] == passed]):
            points = pairs[f"real_{measure}"], pairs[f"synthetic_{measure}"]
            axes.plot(*points, marker, color=colour, label=None if passed else "differs")
    axes.set_ylabel("in synthetic rows")
    if not (passed := bool(table["passed"].all())):
        axes.legend(loc="upper left", handletextpad=0, borderaxespad=0)
    _title(axes, title, passed)


def _curves(axes: Axes, check: Check, title: str, label: str) -> None:
    assert check.curves is not None
    for side, colour in _SIDES.items():
        axes.plot(check.curves[side], color=colour)
    axes.set(xlabel=label, ylim=(-0.03, 1.03))
    _title(axes, title, check.passed)


def _bars(axes: Axes, column: Column, values: Floats, n_real: int) -> None:
    codes = by_frequency(values, _MOST_LEVELS + 1)
    labels = [_level(column, np.unique(values[codes == code])) for code in range(codes.max() + 1)]
    places = np.arange(len(labels))
    for shift, sample, colour in zip(
        (-0.2, 0.2), np.split(codes, [n_real]), _SIDES.values(), strict=True
    ):
        axes.barh(
            places + shift,
            np.bincount(sample, minlength=len(labels)) / len(sample),
            0.4,
            color=colour,
        )
    axes.set_yticks(places, labels, size=8)
    axes.tick_params(labelsize=8)
    axes.invert_yaxis()


def _level(column: Column, codes: Floats) -> str:
    if len(codes) > 1:
        return "(others)"
    if np.isnan(codes[0]):
        return "(missing)"
    return "(new)" if codes[0] == column.n_levels else shorten(str(column.value(codes[0])), 80, 11)


def _histogram(axes: Axes, column: Column, values: Floats, n_real: int) -> None:
    known = values[~np.isnan(values)]
    low, high = np.quantile(known if len(known) else [0], [0.005, 0.995], method="nearest")
    if low == high or (column.kind != "continuous" and 1 <= high - low < 40):
        edges = np.arange(round(high - low) + 2) + low - 0.5
    else:
        edges = np.linspace(low, high, 21)
    for sample, (side, colour) in zip(np.split(values, [n_real]), _SIDES.items(), strict=True):
        # The outer bars take in what lies beyond them.
        counts = np.histogram(sample[~np.isnan(sample)].clip(low, high), edges)[0]
        filled = side == "real"
        axes.stairs(
            counts / len(sample), edges, fill=filled, color=colour, alpha=0.5 if filled else 1
        )
    if column.kind in ("datetime", "timedelta") or column.units[1]:
        ticks = np.rint(low + (high - low) * np.array([0.15, 0.85]))
        axes.set_xticks(ticks, [str(column.value(tick))[:10] for tick in ticks])
    if np.isnan(values).any():
        real, synthetic = (np.isnan(sample).mean() for sample in np.split(values, [n_real]))
        axes.set_xlabel(f"missing: {real:.0%} real, {synthetic:.0%} synthetic", size=8)
    axes.set_yticks([])
    axes.tick_params(labelsize=8)
    axes.spines["left"].set_visible(False)
