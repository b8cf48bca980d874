"""From a query and the graph's instruments to a contrast."""

from dataclasses import replace
from typing import Any

import numpy as np

from pandas_causalda.base.messages import CausalWarning, NotEstimableError, listing
from pandas_causalda.base.types import Floats, Ints, Mask
from pandas_causalda.data.columns import Column
from pandas_causalda.data.encoding import by_frequency, indicators, standardised
from pandas_causalda.data.parents import Parents
from pandas_causalda.data.resampling import relative_weights
from pandas_causalda.effects.confounders import Observations
from pandas_causalda.effects.instrumental.slope import WEAK, Regressors, Slope, estimate_slope
from pandas_causalda.effects.learners import at_average_levels, fit_mean
from pandas_causalda.effects.notes import Notes, notes_on
from pandas_causalda.effects.query import EffectQuery
from pandas_causalda.effects.study import Study
from pandas_causalda.gam import WIDE_LEVELS
from pandas_causalda.graph.instruments import find_instruments

MOST_INSTRUMENTS = 100
"""A label counts once for each level but the first. The test's cost grows with their cube."""
_DISAGREEMENT = 0.01
"""The p-value below which the instruments are said to disagree."""
_CURVE_REACH = 3.0
"""In standard deviations. Powers of further values would leave a few rows all the say."""


def with_instruments(query: EffectQuery) -> EffectQuery:
    """The query on the instruments and their covariates, or the reason why there are none."""
    if not query.treatments:
        return query
    name, outcome, graph = query.lone_treatment("method='iv'"), query.outcome, query.whole_graph
    if (count := query.data.columns[name].n_levels) > 2:
        raise ValueError(
            f"method='iv' needs a number or two labels, and {name!r} has {count} levels. Make it a "
            "dose, or a flag for one level. Leaving out rows by their treatment would bias it."
        )
    if query.specification.graph.lagged:
        raise NotEstimableError(
            "method='iv' compares rows one by one, so it cannot follow lagged edges. Make each "
            "lag a column, with df[name].shift(), and a node."
        )
    groups = [key.node for key in query.by if key.node is not None and key.node != name]
    if not (found := find_instruments(graph, name, outcome, groups)):
        raise NotEstimableError(
            f"The graph has no instrument for the effect of {name!r} on {outcome!r}"
            + (f" within groups of {listing(groups)}" if groups else "")
            + f". That is a column that moves {name!r}, and given others has no further path to "
            f"{outcome!r}, as in: lottery -> {name} -> {outcome}; {name} <-> {outcome}."
        )
    if sum(max(query.data.columns[z].n_levels - 1, 1) for z in found.names) > MOST_INSTRUMENTS:
        raise ValueError(
            f"The instruments {listing(found.names)} have more than {MOST_INSTRUMENTS} levels. "
            "Replace a label by a number, such as each judge's leniency in other cases."
        )
    # One slope serves a group, so any selection but that by treatment needs a group to itself.
    selection = query.population()._replace(outside=query.selection.outside)
    query = query.on_regression([*found.names, *found.given])
    return replace(query, instruments=found.names, selection=selection)


def instrumented(study: Study) -> tuple[Floats, Floats, Floats, Notes]:
    """The rows' effects, the groups' figures and standard errors, and the notes."""
    groups, (name,) = study.groups, study.query.treatments
    first, second = (simulated.settings[name].mean(axis=0) for simulated in study.simulated)
    moves, strata = np.nan_to_num(first - second), study.strata[groups.rows]
    terms, slopes = _Terms(study), []
    members = [groups.codes == code for code in range(len(groups.labels))]
    for rows in [*members, groups.codes >= 0][len(members) == 1 :]:
        asked = np.bincount(groups.rows[rows], groups.weights[rows], len(moves)) * np.abs(moves)
        regressors = terms.of(np.isin(study.strata, strata[rows]), asked)
        slopes.append(estimate_slope(regressors, study.inflation()) if regressors else Slope())
    table, sizes = np.array(slopes * (2 if len(members) == 1 else 1)).T, groups.means(moves)
    figures = np.where(sizes == 0, 0.0, table[:4]) * sizes
    figures[1:3] = np.sort(figures[1:3], axis=0)
    notes = _notes(study, slopes[-1], groups.labels[np.isnan(figures[0, :-1])].tolist())
    notes |= notes_on(study, bounded=True, debiased=True)
    individual = table[0][groups.codes] * moves[groups.rows]
    return individual, figures[:3], np.abs(figures[3]), notes


class _Terms:
    """The regressors of all rows. Covariates enter as lines, and by the curves fitted to them."""

    def __init__(self, study: Study) -> None:
        query, self._study = study.query, study
        names = [*query.treatments, *query.instruments]
        given = study.columns([n for n in study.adjustment_set or [] if n not in names])
        columns = dict(zip(names, study.columns(names), strict=True))
        inputs = Observations.of(study, given, columns).readings().inputs
        (_, self._treatment), *instruments = columns.values()
        # The missingness of an outcome may depend on the treatment, so imputed values count.
        self._usable = study.facts.exists(query.outcome) & ~np.isnan(self._treatment)
        self._labels = [by_frequency(v) for column, v in inputs if column.n_levels > WIDE_LEVELS]
        self._lines = _table([pair for pair in inputs if pair[0].n_levels <= WIDE_LEVELS], inputs)
        self._instruments = _table(instruments, inputs)
        numbers = _table([pair for pair in instruments if not pair[0].n_levels], inputs)
        numbers = numbers.clip(-_CURVE_REACH, _CURVE_REACH)
        self._curves = np.hstack([numbers**2, numbers**3])
        narrow, rows = at_average_levels(inputs), self._usable
        targets = [study.values, self._treatment, *_table(_few(instruments), inputs).T]
        fits = [fit_mean(narrow.take(rows), values[rows])(narrow) for values in targets]
        self._fits = np.column_stack([standardised(fit) for fit in fits])

    def of(self, rows: Mask, asked: Floats) -> Regressors | None:
        study, kept = self._study, np.flatnonzero(rows & self._usable)
        if not (len(kept) and asked[kept].any()):
            return None
        lines = np.hstack(
            [self._lines[kept], _flags(by_frequency(study.strata[kept].astype(float)))]
        )
        # Centred, a constant is rounding error, whose product would pass for the treatment.
        lines = lines[:, np.ptp(lines, axis=0) > 0]
        return Regressors(
            study.values[kept],
            self._treatment[kept],
            self._instruments[kept],
            self._curves[kept],
            np.hstack([lines, self._fits[kept]]),
            lines - np.average(lines, axis=0, weights=asked[kept]) if lines.size else lines,
            asked[kept],
            [codes[kept] for codes in self._labels],
            relative_weights(len(kept), study.facts.take(kept).weights),
            study.units[kept],
        )


def _few(columns: list[tuple[Column, Floats]]) -> list[tuple[Column, Floats]]:
    return [(column, values) for column, values in columns if column.n_levels <= 2]


def _table(columns: list[tuple[Column, Floats]], like: Parents) -> Floats:
    """Labels as flags, and numbers standardised, with a flag where they do not exist."""
    parts = [np.empty((like.n_rows, 0))]
    for column, values in columns:
        absent = np.isnan(values)
        if column.n_levels or absent.all():
            parts.append(_flags(by_frequency(values)))
        else:
            filled = np.where(absent, np.nanmean(values), values)
            parts += [standardised(filled)[:, None], _flags(absent.astype(np.intp))]
    return np.hstack(parts)


def _flags(codes: Ints) -> Floats:
    return indicators(codes, int(codes.max()) + 1)[:, 1:]


def _notes(study: Study, slope: Slope, unknown: list[Any]) -> Notes:
    """``unknown`` labels the groups without an estimate."""
    query, (name,) = study.query, study.query.treatments
    names = listing(query.instruments, MOST_INSTRUMENTS)
    strength = f"F = {slope.strength:.1f}" if slope.strength < 1000 else "F > 1,000"
    shape = (
        "the same for" if query.data.columns[name].n_levels else f"linear in {name!r}, and alike in"
    )
    notes: Notes = {
        f"This assumes that {names} can affect {query.outcome!r} only through {name!r}, and that "
        f"the effect is {shape} rows with equal covariates. If it differs, this is the effect in "
        "the rows that the instrument moves (a LATE).": None
    }
    if slope.agreement < _DISAGREEMENT:
        message = (
            f"Different values of {names} imply different effects (Hansen's J test, p = "
            f"{slope.agreement:.1g}). Either an instrument has another path to {query.outcome!r}, "
            "or the effect is curved or differs between rows. Try one instrument at a time."
        )
        notes[message] = CausalWarning
    if unknown or np.isnan(slope.estimate):
        which = "" if np.isnan(slope.estimate) else f" for {listing(unknown)}"
        message = (
            f"There is no estimate{which}: given the covariates, {name!r} or its instruments "
            f"({names}) do not vary, or there are too few independent rows for so many instruments."
        )
        notes[message] = CausalWarning
    if np.isnan(slope.estimate):
        return notes
    if not np.isfinite(slope.low):
        moves = "move" if query.instruments[1:] else "moves"
        message = f"These rows do not show that {names} {moves} {name!r} (first-stage {strength})"
        notes[f"{message}, so any effect is possible."] = CausalWarning
    elif slope.strength < WEAK:
        message = f"The instrument is weak (first-stage {strength})."
        notes[f"{message} The interval allows for that: quote it, and not the estimate."] = None
    else:
        notes[f"The first stage has {strength}; below {WEAK:.0f} would be weak."] = None
    return notes
