"""``df.causal``. It holds nothing but the frame, and only delegates."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from pandas_causalda.messages import listing

# Each verb imports what it needs, so that importing the package costs little beyond pandas.
if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from pandas_causalda._types import RandomState
    from pandas_causalda.explorer import Explorer
    from pandas_causalda.graph import Graph, GraphSource
    from pandas_causalda.model import CausalModel
    from pandas_causalda.model.causal_model import Missing

_DOWHY_KEYWORDS = ("outcome", "common_causes", "variable_types", "dot_graph", "num_cores")


class CausalAccessor:
    """Causal verbs for a DataFrame: ``df.causal``, or ``CausalAccessor(df)``.

    Examples
    --------
    >>> import pandas_causalda as cda
    >>> df = cda.datasets.marketing()
    >>> more = df.causal.augment(1000, do={"tv": cda.Cut("season")}, random_state=0)
    >>> len(more.loc["observed"]), len(more.loc["synthetic"])
    (208, 1000)
    """

    def __init__(self, df: pd.DataFrame, model: CausalModel | None = None) -> None:
        self._frame = df
        self._model = model

    def attach(
        self,
        graph: GraphSource,
        *,
        kinds: str | Mapping[Any, str] | None = None,
        mechanisms: str | Mapping[Any, str] | None = None,
        monotone: Mapping[tuple[Any, Any], str] | None = None,
    ) -> pd.DataFrame:
        """A new frame that carries the graph. This one is left as it is.

        ``kinds`` and ``mechanisms`` map columns, or as one string all columns, to the built-in
        names that `CausalModel` lists. ``monotone`` maps edges to "increasing" or "decreasing".
        """
        from pandas_causalda.attachment import attach
        from pandas_causalda.model import Specification

        return attach(self._frame, Specification.of(graph, kinds, mechanisms, monotone))

    @property
    def graph(self) -> Graph:
        """The attached graph, or that of the model in use."""
        from pandas_causalda.attachment import attached

        return self._model.graph if self._model else attached(self._frame).graph

    def fit(self) -> CausalModel:
        """The fitted model. Every other verb calls this, and unchanged columns are not refitted."""
        from pandas_causalda.attachment import attached
        from pandas_causalda.model import CausalModel

        if self._model:
            return self._model
        chosen = attached(self._frame)
        model = CausalModel(
            chosen.graph, mechanisms=chosen.mechanisms, kinds=chosen.kinds, monotone=chosen.monotone
        )
        return model.fit(self._frame)

    def using(self, model: CausalModel) -> CausalAccessor:
        """The same verbs, answered by a model that you fitted yourself, on any rows."""
        from pandas_causalda.model import CausalModel, graph_columns

        if not isinstance(model, CausalModel):
            raise TypeError(f"using takes a fitted CausalModel, not a {type(model).__name__}.")
        model.scenario()  # raises unless it is fitted
        graph_columns(model.graph, self._frame)
        return CausalAccessor(self._frame, model)

    def sample(
        self,
        n: int,
        *,
        do: Mapping[Any, Any] | None = None,
        given: Mapping[Any, Any] | None = None,
        missing: Missing = "keep",
        random_state: RandomState = None,
    ) -> pd.DataFrame:
        """n new rows of the graph's columns. See `CausalModel.sample`."""
        model = self._fit_for(n)
        return model.sample(n, do=do, given=given, missing=missing, random_state=random_state)

    def do(
        self,
        interventions: Mapping[Any, Any] | None = None,
        /,
        *,
        n: int | None = None,
        random_state: RandomState = None,
        **columns: Any,
    ) -> pd.DataFrame:
        """Intervene, with a mapping or with keywords: ``do({"ad spend": 0})``, ``do(tv=0)``.

        Without ``n``, the result has this frame's rows and index: columns that the interventions
        cannot reach keep their values, and the others are drawn again. With ``n``, it is `sample`.
        """
        requests = self._requests(interventions, columns, n=n, random_state=random_state)
        if n is not None:
            return self.sample(n, do=requests, random_state=random_state)
        return self.fit().intervene(self._frame, requests, random_state=random_state)

    def augment(
        self,
        n: int,
        *,
        do: Mapping[Any, Any] | None = None,
        given: Mapping[Any, Any] | None = None,
        missing: Missing = "keep",
        random_state: RandomState = None,
    ) -> pd.DataFrame:
        """The observed rows, then n from `sample`, under a first index level ``origin``.

        ``result.loc["observed"]`` are the rows to compute figures on. Columns outside the graph
        are missing in the synthetic rows.
        """
        from pandas_causalda.augmentation import augment

        options = {"do": do, "given": given, "missing": missing, "random_state": random_state}
        return augment(self._fit_for(n), self._frame, n, **options)

    def plot(
        self, *, do: Mapping[Any, Any] | None = None, given: Mapping[Any, Any] | None = None
    ) -> Figure:
        """The graph with each node's distribution, as a matplotlib figure. See `explore`."""
        from pandas_causalda.plots import plot

        return plot(self.fit(), self._frame, do, given)

    def explore(
        self, *, do: Mapping[Any, Any] | None = None, given: Mapping[Any, Any] | None = None
    ) -> Explorer:
        """A widget that shows the distributions move as you intervene, starting from a scenario."""
        from pandas_causalda.explorer import Explorer

        return Explorer(self.fit(), self._frame, do, given, own_model=self._model is not None)

    def _fit_for(self, n: int) -> CausalModel:
        """Refuses a bad n before a fit that may be long."""
        from pandas_causalda.model import check_size

        check_size(n, 8 * len(self.graph.nodes))
        return self.fit()

    def _requests(
        self, interventions: Any, keywords: dict[str, Any], **options: Any
    ) -> dict[Any, Any]:
        """The mapping and the keywords as one mapping."""
        strangers = {key for key in keywords if key not in self._frame.columns}
        if foreign := [key for key in _DOWHY_KEYWORDS if key in strangers]:
            raise TypeError(
                f"{listing(foreign)} belongs to DoWhy's df.causal.do, but here df.causal is "
                "pandas_causalda's: the last import wins. Import dowhy.api last to use DoWhy's, "
                "and reach ours as cda.CausalAccessor(df)."
            )
        if misplaced := [key for key in ("do", "given", "missing") if key in strangers]:
            raise TypeError(
                f"do has no option {misplaced[0]}=. Write do({{column: value}}), or use "
                "sample(n, do=..., given=..., missing=...)."
            )
        if interventions is None:
            for key, value in options.items():
                if value is not None and key in self.graph:
                    raise ValueError(
                        f"{key}= is ambiguous: it is both an option and a column. Put the "
                        f"interventions in a mapping: do({{{key!r}: {value!r}}}) sets the column, "
                        f"and do({{...}}, {key}={value!r}) the option."
                    )
            return keywords
        if not isinstance(interventions, Mapping):
            raise TypeError(
                "do takes a mapping such as do({'price': 10}), or keywords such as do(price=10); "
                f"not a {type(interventions).__name__}."
            )
        if twice := [key for key in keywords if key in interventions]:
            raise ValueError(f"{listing(twice)} is both in the mapping and a keyword. Drop one.")
        return {**interventions, **keywords}


pd.api.extensions.register_dataframe_accessor("causal")(CausalAccessor)
