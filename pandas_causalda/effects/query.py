"""A contrast between two interventions, and the rows that it is averaged over."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import listing
from pandas_causalda.base.types import Ints, Mask, Name
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.data.panels.panel import Panel
from pandas_causalda.data.source import described
from pandas_causalda.effects.clusters import panel_blocks
from pandas_causalda.effects.groups import Groups, Key, group_codes
from pandas_causalda.effects.selection import Selection, read_selection
from pandas_causalda.graph import Graph
from pandas_causalda.graph.factorisation import downstream
from pandas_causalda.interventions import Cut
from pandas_causalda.scm import Specification

Requests = dict[Name, Any]
Value = TypeVar("Value")
_GROUP = "the group"


class Through(NamedTuple):
    """What the paths through some mediators get in each arm, while the others get the arm's own."""

    mediators: tuple[Name, ...]
    readers: frozenset[Name]
    """The nodes that start those paths."""
    do: Requests
    versus: Requests


@dataclass(frozen=True, eq=False)
class EffectQuery:
    specification: Specification
    """For the outcome, what groups rows or explains missingness, and their ancestors."""
    whole_graph: Graph
    """Without its latent nodes."""
    frame: pd.DataFrame
    data: Dataset
    """With all the columns of the whole graph, on which copies are judged."""
    outcome: Name
    level: int | None
    """For an outcome of two labels, the one whose probability is compared."""
    do: Requests
    versus: Requests
    """Like `do`, it holds only the interventions that can reach the outcome."""
    by: list[Key]
    selected: Mask
    """The observed rows of the frame that ``where`` picks."""
    selection: Selection
    blocks: Ints | None = None
    """Per row of the dataset, its unit or its run of periods, if those are not independent."""
    moved: tuple[Name, ...] = ()
    """The columns that an equality moves with the treatments, as part of the intervention."""
    versus_weight: float = 1.0
    """0 where the mean under `do` itself is wanted, and not a difference."""
    through: Through | None = None
    instruments: tuple[Name, ...] = ()
    curve: dict[str, tuple[Hashable, Any]] | None = None
    """What the points of a dose-response curve share. None for any other contrast."""
    _shared: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Compute something for all the contrasts that come from `comparing`."""
        if (key := (key, id(self.data), self.specification.graph)) not in self._shared:
            self._shared[key] = compute(), self.data
        found: Value = self._shared[key][0]
        return found

    def along_curve(self, name: str, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Compute something of the observed rows, unless the curve's last point had this key."""
        if self.curve is None:
            return compute()
        if name not in self.curve or self.curve[name][0] != key:
            self.curve[name] = key, compute()
        found: Value = self.curve[name][1]
        return found

    @property
    def has_unknown_groups(self) -> bool:
        """Whether the model cannot tell the groups, or the selected rows, from the others."""
        return (
            not all(key.is_node for key in self._strata_keys) or self.selection.members is not None
        )

    @property
    def treatments(self) -> list[Name]:
        nodes = self.specification.graph.nodes
        return [name for name in nodes if name in self.do or name in self.versus]

    @property
    def assigned(self) -> list[Name]:
        """The columns that are taken to be as good as random, given the confounders."""
        return [*self.instruments] or self.treatments

    @property
    def _strata_keys(self) -> list[Key]:
        return [key for key in self.by if key.node not in self.treatments]

    @property
    def drawn(self) -> frozenset[Name] | None:
        """The nodes whose mechanisms the arms use, or None if a Cut may need any."""
        if any(isinstance(request, Cut) for request in (*self.do.values(), *self.versus.values())):
            return None
        return frozenset(downstream(self.specification.graph, [*self.treatments, *self.moved]))

    def one_treatment(self, asker: str) -> Name:
        """The only column that is set, or an error for an ``asker`` that can handle no more."""
        if len(self.treatments) > 1 or self.drawn is None:
            raise ValueError(
                f"{asker} takes one column, set to values that you choose. For several columns, "
                "or for a Cut, ask for the total effect with method='model'."
            )
        return self.treatments[0]

    def lone_treatment(self, asker: str) -> Name:
        """As `one_treatment`, where no other column may move with it either."""
        name = self.one_treatment(asker)
        if self.moved:
            raise ValueError(
                f"{asker} takes one column, but an equality moves {listing(self.moved)} with "
                f"{name!r}. If they are dummies, make them one column of labels."
            )
        return name

    def comparing(self, do: Requests, versus: Requests) -> "EffectQuery":
        """Another contrast of the same treatments. Those that cannot reach the outcome drop out."""
        do, versus = ({n: arm[n] for n in arm if n in self.treatments} for arm in (do, versus))
        return replace(self, do=do, versus=versus)

    def groups(self, among: Mask) -> Groups:
        """Of the selected rows that are ``among`` those of the dataset."""
        rows = self.selected & among[self.data.positions]
        labels, codes = group_codes(self.by, rows)
        positions, copies = self.data.positions[rows], self.data.positions[self.data.observed]
        weights = np.ones(len(positions))
        if self.data.weights is not None:
            weights = (self.data.weights / np.bincount(copies))[positions]
        return Groups(labels, self.frame.index[rows], positions, codes[rows], weights)

    def strata(self) -> Ints:
        """Per row of the dataset, its group, with the treatments left out of the grouping."""
        observed = np.flatnonzero(self.data.observed)
        firsts = observed[np.unique(self.data.positions[observed], return_index=True)[1]]
        keys = [key._replace(values=key.values.iloc[firsts]) for key in self._strata_keys]
        codes = group_codes(keys, any_copy(self.data, self.selected))[1]
        if self.selection.members is not None:
            codes = np.where(self.selection.members, codes, codes.max() + 1)
        return codes

    def population(self) -> Selection:
        """The selected rows with their controls, unless the treatments alone select them."""
        graph, treatments = self.whole_graph, self.treatments
        changed, selected = downstream(graph, treatments), any_copy(self.data, self.selected)
        later = [name for name in graph.nodes if name in changed]
        return read_selection(self.data.frame, selected, treatments, treatments, later)

    def on_regression(self, given: Iterable[Name]) -> "EffectQuery":
        """On a graph in which these columns cause the treatments, and all cause the outcome."""
        treatments, given = self.treatments, list(given)
        edges = [(name, child) for name in given for child in treatments]
        edges += [(name, self.outcome) for name in (*given, *treatments)]
        # Policies and groups may read further columns, and imputation gains from their edges.
        graph, changed = self.specification.graph, downstream(self.whole_graph, treatments)
        earlier = {*given, *graph.nodes} - (changed - {*given}) - {*treatments}
        edges += [edge for edge in self.whole_graph.edges if earlier.issuperset(edge)]
        specification = self.specification.on(Graph(edges, nodes=earlier))
        return replace(self, specification=replace(specification, mechanisms={}, monotone={}))

    def with_strata_in_graph(self) -> "EffectQuery":
        """For an estimate from the model alone, which must then tell the groups apart."""
        name = _GROUP
        while name in self.frame.columns:
            name += "_"
        return self._with_causes({name: pd.Categorical(self.strata())})

    def with_panel_in_graph(self, panel: Panel, units: Ints, periods: Ints) -> "EffectQuery":
        """Where nothing carries over, the time and the unit are confounders like any other."""
        causes: dict[Name, Any] = {}
        if panel.timeline:
            labels = panel.labels(units, periods.clip(0, panel.n_periods - 1))
            causes[panel.timeline.name] = labels[panel.timeline.name].array
        # The unit and the time together would give away an event that ends a series.
        if (names := panel.unit_names) and not any(map(self.data.ends_series, self.data.columns)):
            causes[str(names) if names[1:] else names[0]] = pd.Categorical(units)
        treatments = [self.data.values(name) for name in self.assigned]
        query, time = self._with_causes(causes), None if panel.timeline else self.specification.time
        return replace(
            query,
            specification=replace(query.specification, time=time, unit=None, carryover={}),
            data=replace(query.data, indexing=None, panel=None, cells=None),
            blocks=panel_blocks(units, periods, treatments),
        )

    def _with_causes(self, causes: dict[Name, Any]) -> "EffectQuery":
        """With these columns as parents of all that the treatments change, short of a cycle."""
        graph, requests = self.specification.graph, [*self.do.items(), *self.versus.items()]
        changed = downstream(graph, [*self.treatments, *self.moved])
        cut = {node for node, request in requests if isinstance(request, Cut)}
        names = [name for name in causes if name not in {*changed, *self.treatments}]
        edges = [(name, child) for name in names for child in graph.nodes if child in changed - cut]
        graph = Graph(
            list(dict.fromkeys([*graph.edges, *edges])),
            nodes=graph.nodes,
            bidirected=graph.bidirected,
            lagged=graph.lagged,
        )
        data = self.data
        if new := {name: causes[name] for name in names if name not in data.columns}:
            frame, columns, keys = data.frame.copy(deep=False), {**data.columns}, {**data.keys}
            for name, values in new.items():
                frame[name] = values
                keys[name], columns[name] = described(name, frame[name], None)
            data = replace(data, frame=frame, columns=columns, keys=keys)
        return replace(self, specification=self.specification.on(graph), data=data)


def any_copy(data: Dataset, selected: Mask) -> Mask:
    """The rows of the dataset of which some copy in the frame is selected."""
    return np.bincount(data.positions[selected & data.observed], minlength=len(data)) > 0
