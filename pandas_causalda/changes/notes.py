"""What a reader must know before trusting a comparison."""

from collections.abc import Collection, Mapping
from typing import Any

from pandas_causalda.base.messages import listing
from pandas_causalda.base.types import Name
from pandas_causalda.changes.invariance import Finding
from pandas_causalda.changes.pooling import Pooled
from pandas_causalda.graph.districts import districts
from pandas_causalda.scm import Specification

_POOR_OVERLAP = 0.1
_FEW_ROWS = 30
_DRIFT = 4.0
"""A z that independent rows hardly reach, and that time or units must have explained away."""


def caveats(
    findings: Mapping[Name, Finding],
    changed: Collection[Name],
    do: Mapping[Name, Any],
    specification: Specification,
    pooled: Pooled,
) -> list[str]:
    notes, places = [], pooled.places
    unchanged = {name: finding for name, finding in findings.items() if name not in changed}
    if (fewest := min(int(side.sum()) for side in pooled.sides)) < _FEW_ROWS:
        notes.append(
            f"A frame of {fewest} distinct row{'s' * (fewest > 1)} shows only gross changes."
        )
    if unseen := [name for name, finding in unchanged.items() if finding.overlap < _POOR_OVERLAP]:
        notes.append(
            f"The parents of {listing(unseen)} take other values in the two frames (poor "
            "overlap), so a change there would go unseen, and be credited to the parents."
        )
    ordered = [name for name, finding in findings.items() if finding.follows_order]
    dependent = places.periods is not None or places.clusters is not None
    if drifting := [
        name
        for name, finding in unchanged.items()
        if finding.z > _DRIFT and (dependent or finding.follows_order)
    ]:
        why = "trends and drift" if places.clusters is None else "the differences between units"
        notes.append(
            f"The frames differ in {listing(drifting)}, but no more than {why} within each frame "
            "would explain. That is no change of mechanism, though it can move an outcome."
        )
    if ordered:
        notes.append(
            f"Neighbouring rows resemble each other in {listing(ordered)}, so a change there must "
            "stand out from the drift along the rows. To allow for seasons and carry-over too, "
            "number the rows in a column, and attach with time=."
        )
    confounded = districts(specification.graph.observed())
    if hidden := [name for name in changed if name in confounded]:
        notes.append(
            f"What changed in {listing(hidden)} may be a hidden cause (<->), or another column "
            "that shares it."
        )
    for name, levels in pooled.levels.items():
        if new := levels[pooled.columns[name].n_levels :]:
            notes.append(f"Only the other frame has {listing(new)} in {name!r}.")
    if beyond := [name for name in changed if name not in do]:
        notes.append(
            f"No do prepares a learner for the change in {listing(beyond)}: it needs rows from the "
            "other frame."
        )
    return notes
