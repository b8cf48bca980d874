"""Chooses the rows and columns to compare, and runs the checks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import ColumnError, listing
from pandas_causalda.base.noise import Noise
from pandas_causalda.base.progress import progress
from pandas_causalda.base.types import Name, RandomState
from pandas_causalda.data.columns import Column
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.origins import marked_synthetic, require_observed
from pandas_causalda.data.panels.indexing import Indexing
from pandas_causalda.data.panels.panel import Panel
from pandas_causalda.data.source import described
from pandas_causalda.data.totals import row_of_totals
from pandas_causalda.fidelity import detection, marginals, own_rows
from pandas_causalda.fidelity.copies import check_copies
from pandas_causalda.fidelity.dependence import check_dependence
from pandas_causalda.fidelity.pair import Pair, with_new_levels
from pandas_causalda.fidelity.persistence import autocorrelations, check_persistence
from pandas_causalda.fidelity.places import Places
from pandas_causalda.fidelity.relations import check_relations
from pandas_causalda.fidelity.result import Report
from pandas_causalda.graph import Graph
from pandas_causalda.model import CausalModel
from pandas_causalda.scm import Specification

FEWEST_ROWS = 10
MOST_COLUMNS = 500
_FEWEST_SAMPLED_ROWS = 1000


def report(
    specification: Specification | None,
    frame: pd.DataFrame,
    synthetic: pd.DataFrame | None = None,
    *,
    model: CausalModel | None = None,
    random_state: RandomState = None,
) -> Report:
    """Without ``synthetic``, the rows come from ``model``, or else from a fit to the frame."""
    noise = Noise.seeded(random_state)
    _check_frame(frame, "real")
    require_observed(frame, "report compares with real rows")
    specification = specification and specification.spelled_like(frame.columns)
    graph = specification.graph.observed() if specification else None
    refit = specification if synthetic is None and model is None else None
    own = synthetic is None
    if synthetic is None:
        assert specification is not None
        size = min(max(len(frame), _FEWEST_SAMPLED_ROWS), marginals.MOST_ROWS)
        model = model or CausalModel.of(specification).fit(frame)
        synthetic = own_rows.draw(model, size, noise.generator("rows"))
    synthetic = _synthetic_part(synthetic, frame)
    kinds = specification.kinds if specification else {}
    totals = row_of_totals(series for _, series in frame.items())
    plain = frame if totals is None else frame[np.arange(len(frame)) != totals]
    columns, notes = _columns(plain, synthetic, graph, kinds)
    names = [column.name for column in columns]
    weights = specification.weights if specification and specification.weights in frame else None
    modelled = [name for name in names if graph and name in graph]
    real = Dataset.of(frame, modelled or names, kinds, weights)
    real = real.placed(specification.indexing if specification else Indexing())
    # Times and units say where a row lies, and other real rows may lie elsewhere.
    keys = real.panel.names if real.panel and not {*names} <= {*real.panel.names} else []
    if len(real) < len(frame) or keys:
        columns, notes = _columns(
            real.frame.drop(columns=keys, errors="ignore"), synthetic, graph, kinds
        )
    if len(real) < len(frame):
        idle = "copies, totals or empty" + ", or weigh 0" * (weights is not None)
        notes.append(f"{len(frame) - len(real):,} real rows are {idle}: no new evidence.")
    try:
        pair = _paired(columns, real, synthetic, noise)
    except ValueError as error:
        raise ValueError(f"In the synthetic rows, {error}") from None
    shared = tuple(with_new_levels(column, synthetic[column.name]) for column in columns)
    even = _comparable(pair if shared == columns else _paired(shared, real, synthetic, noise))

    checks = {}
    with progress("Comparing", 5, "check") as advance:
        checks["marginals"] = marginals.check_marginals(even, noise.generator("marginals"))
        advance(1)
        checks["dependence"] = check_dependence(even, noise.generator("dependence"))
        if real.panel and even.places:
            notes.append(_series_note(real.panel, even.places))
            if even.places.are_known or _is_stated(real.panel):
                checks["series"] = check_persistence(even)
        advance(1)
        held = refit and own_rows.held_out(refit, frame, real, noise.generator("held out"))
        unseen = _paired(columns, *held, noise) if held else None
        checks["classifier"] = detection.check_detection(unseen or even, noise.generator("trees"))
        advance(1)
        checks["relations"] = check_relations(
            pair, graph, synthetic.index, noise.generator("rules")
        )
        advance(1)
        labels = real.frame.index, synthetic.index
        checks["copies"] = check_copies(pair, labels, noise.generator("copies"))
    if unseen:
        notes.append(
            f"The classifier compared {unseen.n_real:,} held-out real rows with rows from a second "
            f"model, fitted on the other {len(real) - unseen.n_real:,}. The checks before it use "
            "the rows that the model learned from, which flatters them."
        )
    elif real.panel or len(real) <= own_rows.LONG:
        notes.append(
            "If the generator learned from these real rows, the checks up to the classifier "
            "flatter it. Real rows that it never saw give a stricter test."
        )
    shown = pair.take(pair.some(marginals.MOST_ROWS, marginals.MOST_ROWS, noise.generator("shown")))
    sizes = len(real), len(synthetic)
    return Report(checks, shown.take(shown.with_copies()), sizes, notes, own=own)


def _check_frame(rows: Any, side: str) -> None:
    if not isinstance(rows, pd.DataFrame):
        hint = " For weighted rows, pass rows.sample(n, weights=weights, replace=True)."
        raise TypeError(
            f"The {side} rows must be a pandas DataFrame, not a {type(rows).__name__}."
            + hint * isinstance(rows, tuple)
        )
    if len(rows) < FEWEST_ROWS:
        raise ValueError(f"A report needs at least {FEWEST_ROWS} {side} rows, not {len(rows)}.")
    if rows.columns.has_duplicates or rows.columns.nlevels > 1:
        raise ValueError(f"Each column of the {side} rows needs one label of its own. Rename them.")


def _synthetic_part(rows: Any, frame: pd.DataFrame) -> pd.DataFrame:
    """Labelled like the frame, and without the observed rows that `augment` puts first."""
    if isinstance(rows, pd.DataFrame):
        marked = marked_synthetic(rows, frame.columns)
        rows = rows if marked is None else rows[marked]
    _check_frame(rows, "synthetic")
    spelled = {str(label): label for label in frame.columns if label not in rows}
    return pd.DataFrame(
        rows.rename(
            columns=lambda label: label if label in frame else spelled.get(str(label), label)
        )
    )


def _columns(
    frame: pd.DataFrame, synthetic: pd.DataFrame, graph: Graph | None, kinds: Mapping[Name, str]
) -> tuple[tuple[Column, ...], list[str]]:
    """Those that can be compared, and notes on the others."""
    columns, lacking, notes = [], [], []
    name: Any
    for name, series in frame.items():
        is_node = graph is not None and name in graph
        if name not in synthetic or (not is_node and synthetic[name].isna().all()):
            lacking.append(name)
        elif not is_node and _is_row_number(series):
            notes.append(f"Not compared: {name!r} looks like an identifier.")
        else:
            try:
                columns.append(described(name, series, kinds.get(name))[1])
            except ColumnError as error:
                if is_node:
                    raise
                notes.append(f"Not compared: {error.problem}")
    if not columns:
        raise ValueError(
            f"There is no column to compare. The real rows have {listing(frame.columns.tolist())}, "
            f"and the synthetic rows {listing(synthetic.columns.tolist())}. {' '.join(notes)}"
        )
    if len(columns) > MOST_COLUMNS:
        raise ValueError(
            f"A report takes at most {MOST_COLUMNS} columns, not {len(columns):,}. "
            "Pass synthetic rows with some of them at a time."
        )
    if lacking:
        notes.append(f"Not compared, since the synthetic rows lack them: {listing(lacking, 20)}.")
    return tuple(columns), notes


def _is_row_number(series: "pd.Series[Any]") -> bool:
    """New numbers on copied rows must not hide the copying."""
    whole = series.dtype.kind in "iu" and not series.hasnans and series.is_unique
    return whole and int(series.max()) - int(series.min()) < 2 * len(series)


def _paired(
    columns: tuple[Column, ...], real: Dataset, synthetic: pd.DataFrame, noise: Noise
) -> Pair:
    pair = Pair.of(columns, real, synthetic)
    if not real.panel:
        return pair
    places = Places.of(real, synthetic, noise.generator("places"))
    if places.are_known and real.panel.timeline:  # a history has a row for each cell, unweighted
        pair = replace(pair, weights=np.ones(len(pair.weights)))
    pair = replace(pair, places=places)
    return replace(pair, places=replace(places, persistence=autocorrelations(pair)))


def _comparable(pair: Pair) -> Pair:
    if not pair.places:
        return pair
    part = pair.take(pair.places.comparable())
    return part if min(part.n_real, part.n_synthetic) >= FEWEST_ROWS else pair


def _series_note(panel: Panel, places: Places) -> str:
    if places.are_known:
        return f"{panel.describe()} The limits allow for rows that depend on each other."
    verdict = "they count as independent" if _is_stated(panel) else "series are not compared"
    return (
        f"{panel.describe()} The synthetic rows lack usable {listing(panel.names)}, so {verdict}."
    )


def _is_stated(panel: Panel) -> bool:
    return panel.time_stated or not panel.timeline
