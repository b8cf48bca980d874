"""The public model."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Self

import pandas as pd

from pandas_causalda.base.noise import LEARNED, Noise
from pandas_causalda.base.types import RandomState
from pandas_causalda.graph import Graph, GraphSource
from pandas_causalda.interventions.plans import with_plans
from pandas_causalda.model.mixtures import sample_mixture
from pandas_causalda.model.summary import summarise, summary_html, summary_text
from pandas_causalda.scm import (
    FittedModel,
    Specification,
    counterfactual,
    graph_columns,
    intervene,
    overwrite,
)

Missing = Literal["keep", "fill"]


class CausalModel:
    """A structural causal model: a graph, and a learned mechanism for each of its columns.

    Parameters
    ----------
    graph : Graph, or anything that `Graph` takes
    mechanisms : str or mapping, optional
        For each column, or as one name for all: "auto", "additive", "linear", "table" or
        "kernel"; a scikit-learn regressor or classifier; a function of the parents' frame; or a
        `Mechanism`.
    kinds : str or mapping, optional
        Overrides the inferred kind: "continuous", "count" (whole numbers), "binary",
        "categorical", "ordinal", "datetime" or "timedelta".
    monotone : mapping, optional
        From an edge ``(parent, child)`` to "increasing" or "decreasing". With the same noise and
        the same other parents, no row of the child then moves against that direction.
        "saturating" is increasing and levels off.
    weights : column name, optional
        Sampling weights, in a column outside the graph. Fits, samples and effects then describe
        the weighted population. Their scale does not matter, and 0 leaves a row out.
    time : name, "auto" or None
        The column or index level that orders the rows. "auto" finds it, and uses it if the rows
        depend on each other. None says that their order means nothing.
    unit : name, list of names, "auto" or None
        What names the region, store or patient that a row belongs to. None says that rows are
        unrelated.
    carryover : mapping, optional
        From an edge ``(parent, child)`` to the share of its effect that is left one period later,
        or 0 for none. It is learned where it is not given.
    rules : str or list of str, optional
        Linear equalities and inequalities that every generated row obeys, such as
        ``"0 <= share <= 100"``, with backticks around awkward names. Rules that the data plainly
        show are kept without being declared.
    others : "missing" or "model"
        Whether ``augment`` leaves the columns outside the graph missing, or generates them.

    Examples
    --------
    >>> df = pd.DataFrame({"dose": [1, 2, 3, 4, 5], "cost": [10, 20, 30, 40, 50]})
    >>> model = CausalModel("dose -> cost").fit(df)
    >>> model.sample(2, do={"dose": 3})
       dose  cost
    0     3    30
    1     3    30
    """

    _stream = LEARNED

    def __init__(
        self,
        graph: GraphSource,
        *,
        mechanisms: str | Mapping[Any, Any] | None = None,
        kinds: str | Mapping[Any, str] | None = None,
        monotone: Mapping[tuple[Any, Any], str] | None = None,
        weights: Any = None,
        time: Any = "auto",
        unit: Any = "auto",
        carryover: Mapping[tuple[Any, Any], float] | None = None,
        rules: str | Sequence[str] | None = None,
        others: Literal["missing", "model"] = "missing",
    ) -> None:
        self._specification = Specification.of(
            graph,
            kinds,
            mechanisms,
            monotone,
            weights,
            time=time,
            unit=unit,
            carryover=carryover,
            rules=rules,
            others=others,
        )
        self._scm: FittedModel | None = None

    @property
    def graph(self) -> Graph:
        return self._specification.graph

    @property
    def specification(self) -> Specification:
        """The graph and the options, for the layers above. It is not a stable interface."""
        return self._specification

    @property
    def scm(self) -> FittedModel:
        """The fitted model's operations, for the layers above. It is not a stable interface."""
        if self._scm is None:
            raise ValueError("This CausalModel is not fitted yet. Call model.fit(df) first.")
        return self._scm

    @classmethod
    def of(cls, specification: Specification, scm: FittedModel | None = None) -> Self:
        """From checked options, for the layers above. It is not a stable interface."""
        model = cls(specification.graph)
        model._specification, model._scm = specification, scm
        return model

    def fit(self, df: pd.DataFrame) -> Self:
        """Learn each column's distribution given its parents.

        Parameters
        ----------
        df : DataFrame
            Columns outside the graph are ignored.

        Returns
        -------
        self
        """
        specification = self._specification.spelled_like(getattr(df, "columns", ()))
        self._scm = FittedModel.fit(specification, specification.dataset(df))
        self._specification = specification
        return self

    def sample(
        self,
        n: int,
        *,
        do: Mapping[Any, Any] | Sequence[Mapping[Any, Any]] | None = None,
        given: Mapping[Any, Any] | None = None,
        missing: Missing = "keep",
        random_state: RandomState = None,
    ) -> pd.DataFrame:
        """Draw new rows of the graph's columns.

        Parameters
        ----------
        n : int
        do : mapping or list of mappings, optional
            Interventions by column: a value, ``{level: probability}``, a frozen ``scipy.stats``
            distribution, `Shift`, `Scale`, `Cut` or `Policy`. A list gives equal shares of the
            rows to its scenarios, in order.
        given : mapping, optional
            Conditions by column, in the intervened world: a value, a list, a ``pd.Interval``,
            or None for rows in which the column is missing.
        missing : "keep" or "fill"
            Whether the rows have missing values as the data do, or are complete.
        random_state : None, int or numpy.random.Generator

        Returns
        -------
        DataFrame
            Where ``time`` is stated and nothing is given, whole histories over the observed
            calendar, the last one cut short. They have the time and unit columns, and the index
            level ``history`` numbers them from 1.
        """
        if missing not in ("keep", "fill"):
            raise ValueError(f"missing is 'keep' or 'fill', not {missing!r}.")
        noise = Noise.seeded(random_state, self._stream)
        return sample_mixture(self.scm, n, do, given, noise, missing=missing == "keep")

    def intervene(
        self, df: pd.DataFrame, do: Mapping[Any, Any], *, random_state: RandomState = None
    ) -> pd.DataFrame:
        """Draw the intervened columns and their descendants again, in the given rows.

        Parameters
        ----------
        df : DataFrame
        do, random_state
            As in `sample`. A Series with the index of ``df`` is a plan, row by row, in which a
            missing entry leaves that row alone.

        Returns
        -------
        DataFrame
            The graph's columns, with the index of ``df``.
        """
        rows = self._graph_part(df)
        scenario = self.scm.plan(with_plans(do, rows.index))
        parts = intervene(scenario, df, Noise.seeded(random_state, self._stream))
        return overwrite(scenario, parts, rows)

    def counterfactual(
        self, df: pd.DataFrame, do: Mapping[Any, Any], *, random_state: RandomState = None
    ) -> pd.DataFrame:
        """Compute the given rows as they would have been under ``do``, keeping their noise.

        ``random_state`` matters only where a row leaves its noise open: in labels, counts, point
        masses and missing values.

        Parameters
        ----------
        df, do, random_state
            As in `intervene`.

        Returns
        -------
        DataFrame
        """
        rows = self._graph_part(df)
        scenario = self.scm.plan(with_plans(do, rows.index), counterfactual=True)
        parts = counterfactual(scenario, df, Noise.seeded(random_state, self._stream))
        return overwrite(scenario, parts, rows)

    def summary(self) -> pd.DataFrame:
        """Tabulate what the model learned.

        Returns
        -------
        DataFrame
            For each node: ``parents``, ``kind``, ``mechanism``, ``quality`` (the share of its
            variance, or for labels of its entropy, that the parents explain in held-out rows; NaN
            for a root), ``gaps`` (the share of missing values), ``relations`` (the rules
            that generated rows obey) and ``notes`` (where the model is weak, and which rows of the
            data break a rule).
            Over time, ``half_life`` maps each parent that carries over to the periods until half
            of its effect is spent, and the first node's notes name the time and the unit.
        """
        return summarise(self.scm)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one file of JSON and plain arrays, which `load` reads back.

        An existing file is replaced all at once or not at all. A model with a mechanism of your
        own is refused. The file holds observed values, so guard it as you do the data.

        Parameters
        ----------
        path : str or path
        """
        from pandas_causalda.io.model_file import write_model

        write_model(self.scm, path)

    def _graph_part(self, df: pd.DataFrame) -> pd.DataFrame:
        names = graph_columns(self.graph, df)
        return df if len(names) == df.shape[1] else df[names]

    def __repr__(self) -> str:
        if not self._scm:
            return f"CausalModel({self.graph!r}), not fitted"
        return f"CausalModel\n{summary_text(self.summary())}"

    def _repr_html_(self) -> str | None:
        return summary_html(self.summary()) if self._scm else None
