"""The table of edges: who speaks for each, and where the data and the expert disagree."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Floats, Mask, Name
from pandas_causalda.data.panels.history import Lagged
from pandas_causalda.discovery.knowledge import Knowledge, closure
from pandas_causalda.discovery.rules import as_lagged
from pandas_causalda.discovery.scores import Scores, as_bits
from pandas_causalda.discovery.support import CLEAR, compelled, direction_evidence, stability

STABLE = 0.5
NO_SUPPORT = "{}, but the data give it little support"
_SURE_DIRECTION = 0.9


class Row(NamedTuple):
    parent: Name
    child: Name
    in_graph: bool
    stability: float
    source: str
    direction: str
    disagreement: str
    lag: int

    @classmethod
    def unsupported(cls, parent: Name | Lagged, child: Name) -> "Row":
        """A required edge that no search could weigh."""
        name, lag = as_lagged(parent)
        direction = "time" if lag else "known"
        return cls(name, child, True, 0.0, "expert", direction, NO_SUPPORT.format("required"), lag)


def edge_rows(
    scores: Scores,
    knowledge: Knowledge,
    probabilities: Floats,
    edges: Mask,
    noise: Mask,
    penalties: Floats,
    rng: np.random.Generator,
) -> list[Row]:
    """A row for each edge, then for each that only one of the two sides wants.

    The edges that stand for persistent ``noise`` are given like any other, and get no row.
    ``penalties`` are the further nats that an edge needs where the rows overstate its evidence.
    """
    apart = ~(edges | edges.T)
    dropped = knowledge.believed & apart
    barred = _missed(scores, edges, knowledge.forbidden & apart & ~knowledge.confounded)
    shares = stability(scores, edges, dropped | barred, knowledge.plain_log_odds - penalties, rng)
    ruled, stated = knowledge.one_way, knowledge.stated
    linked = edges & ~knowledge.duplicates
    # The evidence takes four fits an edge, and tells nothing new where colliders settle it.
    nats = direction_evidence(scores, edges, ruled | stated | ~compelled(linked, ruled))
    inferred = compelled(linked, ruled | (nats > CLEAR)) & (shares >= STABLE)
    inferred &= probabilities >= _SURE_DIRECTION * (probabilities + probabilities.T)

    def disagreement(a: int, b: int) -> str:
        if dropped[a, b]:
            if not knowledge.allowed[a, b]:
                return "believed, but a rule or a duplicate column excludes it"
            return "believed, but the data do not bear it out"
        if barred[a, b]:
            return "forbidden, but the data link the two"
        if knowledge.believed[b, a] and not knowledge.believed[a, b]:
            cause = "a rule turns" if ruled[a, b] else "the data turn"
            return f"believed the other way round, but {cause} it"
        if stated[a, b] and shares[a, b] < STABLE:
            return NO_SUPPORT.format("required" if knowledge.required[a, b] else "believed")
        if (stated[a, b] or ruled[a, b]) and nats[a, b] < -3 * CLEAR:
            return "the data favour the other direction"
        return "in the data, but not believed" if knowledge.denied[a, b] else ""

    def row(a: int, b: int) -> Row:
        source = "data"
        if stated[a, b]:
            source = "both" if edges[a, b] and shares[a, b] >= STABLE else "expert"
        reasons = {"known": ruled, "inferred": inferred, "believed": stated}
        direction = next((word for word, holds in reasons.items() if holds[a, b]), "arbitrary")
        (name, lag), child = as_lagged(knowledge.names[a]), knowledge.children[b]
        shown = ("time" if lag else direction) if edges[a, b] else ""
        return Row(name, child, edges[a, b], shares[a, b], source, shown, disagreement(a, b), lag)

    return [row(a, b) for a, b in np.argwhere((edges & ~noise) | dropped | barred).tolist()]


def edge_table(rows: list[Row]) -> pd.DataFrame:
    rows = sorted(rows, key=lambda row: (not row.in_graph, -row.stability))
    kinds = {"in_graph": bool, "stability": float, "lag": int}
    return pd.DataFrame(
        {
            name: pd.Series([row[index] for row in rows], dtype=kinds.get(name, object))
            for index, name in enumerate(Row._fields)
        }
    )


def _missed(scores: Scores, edges: Mask, forbidden: Mask) -> Mask:
    """The forbidden edges that would add much. Of a pair forbidden both ways, only one."""
    missed = np.zeros_like(edges)
    paths = closure(edges)
    for b in np.flatnonzero(forbidden.any(axis=0)).tolist():
        parents = as_bits(edges[:, b])
        for a in np.flatnonzero(
            forbidden[:, b] & ~paths[b] & (scores.approximate_gains(b, parents) > 0)
        ).tolist():
            missed[a, b] = not missed[b, a] and scores.gain(b, parents, a) > 2 * CLEAR
    return missed
