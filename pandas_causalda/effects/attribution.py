"""The verb ``contributions``: what each cause adds to the observed rows' outcome."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import listing
from pandas_causalda.base.noise import Noise
from pandas_causalda.base.progress import progress
from pandas_causalda.base.types import Floats, Name, RandomState
from pandas_causalda.data.columns import Column, TimeColumn
from pandas_causalda.effects.arguments import read_causes
from pandas_causalda.effects.contrasts import Contrast, contrast
from pandas_causalda.effects.figures import rounded, with_interval
from pandas_causalda.effects.groups import Groups
from pandas_causalda.effects.notes import Notes, no_path, raised, with_positivity
from pandas_causalda.effects.preparation import study_of
from pandas_causalda.effects.query import EffectQuery
from pandas_causalda.effects.titles import spoken, subject
from pandas_causalda.interventions import Scale
from pandas_causalda.model import CausalModel
from pandas_causalda.scm import FittedModel, Specification, by_node

if TYPE_CHECKING:
    from pandas_causalda.display.notebook import Picture

_RISE = Scale(1.01, clip=False)
_LEAST_NET = 0.5
"""Of the amounts' sizes. Where more cancels, a return is mostly noise, and of either sign."""


@dataclass(frozen=True, eq=False, repr=False)
class Contributions:
    """What each cause adds to an outcome: the result of ``df.causal.contributions``.

    Attributes
    ----------
    table : DataFrame
        A row for each cause. ``total`` is its contribution to all rows, with a 95% interval from
        ``low`` to ``high``. ``per_unit`` is the total over the sum of cause - versus: the return
        on spend. ``marginal`` is the same for a rise of 1%. Both are NaN where they mean nothing.
    rows : DataFrame
        A column for each cause, with its contribution to each observed row.
    joint : Series
        The ``total``, ``low`` and ``high`` of all causes together. It differs from the sum of the
        totals where causes interact, or act through each other.
    outcome : column name
    title : str
        The estimand, in words.
    notes : tuple of str

    Examples
    --------
    >>> import pandas_causalda as cda
    >>> df = cda.datasets.weekly_sales()
    >>> tv = df.causal.contributions("sales", ["tv", "social"]).table.loc["tv"]
    >>> bool(tv.low < cda.datasets.weekly_sales_contributions().tv.sum() < tv.high)
    True
    """

    table: pd.DataFrame
    rows: pd.DataFrame
    joint: "pd.Series[float]"
    outcome: Name
    title: str
    notes: tuple[str, ...]

    def plot(self) -> "Picture":
        """Draw each cause's total with its interval, beside its average and marginal return.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from pandas_causalda.effects.picture import draw_contributions

        return draw_contributions(self.table, self.joint, str(self.outcome))

    def __repr__(self) -> str:
        return "\n".join([self._verdict(), *self.notes, self._table().to_string()])

    def _repr_html_(self) -> str:
        from pandas_causalda.display import notebook

        picture = notebook.picture(self.plot(), self._verdict())
        notes = map(notebook.paragraph, self.notes)
        return notebook.page(self._verdict(), *notes, picture, notebook.table(self._table()))

    def _verdict(self) -> str:
        return f"{self.title}: {with_interval(*self.joint)}."

    def _table(self) -> pd.DataFrame:
        table = self.table.map(lambda figure: "" if pd.isna(figure) else f"{figure:,.3g}")
        table = table.astype(object)
        table.iloc[:, :3] = [rounded(*row) for row in self.table.to_numpy()[:, :3]]
        return table


def contributions(
    specification: Specification,
    frame: pd.DataFrame,
    outcome: Any,
    causes: Any,
    versus: Any = 0,
    *,
    model: CausalModel | None = None,
    random_state: RandomState = None,
) -> Contributions:
    """See `CausalAccessor.contributions`. Without a ``model``, fit one."""
    noise, scm = Noise.seeded(random_state), None if model is None else model.scm
    query, names = read_causes(specification, scm, frame, outcome, causes)
    graph = specification.spelled_like(frame.columns).graph
    given = by_node(graph, versus, "versus") if isinstance(versus, Mapping) else None
    if spare := [name for name in given or () if name not in names]:
        raise ValueError(f"versus names {listing(spare)}, but the causes are {listing(names)}.")
    baselines = {
        name: _baseline(query.data.columns[name], versus if given is None else given.get(name, 0))
        for name in names
    }
    found, lines, notes = dict[Name, Contrast](), [], Notes()
    with progress("Estimating", len(names) + 1, "cause") as advance:
        for name, baseline in baselines.items():
            found[name] = one = contrast(query.comparing({}, {name: baseline}), scm, noise)
            returns = _per_unit(one, name), _marginal(query, name, scm, noise)
            lines.append([*_totals(one), *returns])
            notes |= with_positivity(one.notes, one.unsupported, "Choose a nearer versus=.")
            notes |= {} if one.study else no_path(repr(name), query.outcome)
            advance(1)
        together = contrast(query.comparing({}, baselines), scm, noise) if names[1:] else one
    rows = np.zeros((len(query.data), len(names)))
    for column, one in zip(rows.T, found.values(), strict=True):
        column[one.groups.rows] = one.individual
    observed, columns = query.data.observed, ["total", "low", "high", "per_unit", "marginal"]
    jointly = " together" * (len(names) > 1)
    compared = spoken(baselines) if given else versus or 0
    return Contributions(
        pd.DataFrame(lines, pd.Index(names, name="cause"), columns),
        pd.DataFrame(rows[query.data.positions[observed]], frame.index[observed], names),
        pd.Series(_totals(together), columns[:3], name="joint"),
        query.outcome,
        f"Total contribution of {', '.join(map(str, names))}{jointly} to {subject(query)}, over "
        f"{observed.sum():,} rows, versus {compared}{together.scope}",
        raised(notes),
    )


def _baseline(column: Column, value: Any) -> Any:
    if not pd.api.types.is_scalar(value) or pd.isna(value):
        raise TypeError(
            f"versus is one value, or a mapping such as {{{column.name!r}: 0}}; not "
            f"{value!r:.100}. To compare with a plan or a policy, use effect()."
        )
    try:
        column.literal(value)
    except (TypeError, ValueError) as error:
        example = column.value(column.support.low)
        raise ValueError(
            f"{column.name!r} cannot be compared with {value!r}. {error} Name its baseline, as in "
            f"versus={{{column.name!r}: {example!r}}}."
        ) from None
    return value


def _totals(found: Contrast) -> Floats:
    return np.asarray(found.figures[:, -1] * found.groups.sizes[-1])


def _per_unit(found: Contrast, name: Name) -> float:
    if not (study := found.study):
        return 0.0
    column = study.query.data.columns[name]
    if isinstance(column, TimeColumn) or column.n_levels > 2:
        return np.nan
    baseline = column.parse(study.query.versus[name])
    amounts = np.nan_to_num(study.facts.seen(name) - baseline)
    return _ratio(_totals(found)[0], found.groups, abs(amounts) if column.n_levels else amounts)


def _marginal(query: EffectQuery, name: Name, model: FittedModel | None, noise: Noise) -> float:
    column, query = query.data.columns[name], query.comparing({name: _RISE}, {})
    if not query.treatments:
        return 0.0
    if isinstance(column, TimeColumn) or column.n_levels:
        return np.nan
    study = study_of(query, model, noise)
    # Whole numbers are rounded at random, so the rise is measured as it came out.
    after, before = study.simulated
    rises = np.nan_to_num(after.settings[name].mean(axis=0) - before.settings[name].mean(axis=0))
    return _ratio(study.groups.sums(after.means - before.means)[-1], study.groups, rises)


def _ratio(total: float, groups: Groups, amounts: Floats) -> float:
    """NaN where the amounts cancel, as those around a usual price do."""
    net, gross = groups.sums(amounts)[-1], groups.sums(np.abs(amounts))[-1]
    return float(total / net) if abs(net) > _LEAST_NET * gross else np.nan
