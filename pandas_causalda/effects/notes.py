"""What limits an estimate, in words."""

from pandas_causalda.base.messages import (
    CausalWarning,
    ExtrapolationWarning,
    listing,
    poor_overlap,
    warn,
)
from pandas_causalda.base.types import Name
from pandas_causalda.effects.clusters import determines
from pandas_causalda.effects.over_time import cuts_across_series
from pandas_causalda.effects.study import Study
from pandas_causalda.scm import OUTLIERS

_POOR_OVERLAP = 0.1


Notes = dict[str, type[Warning] | None]
"""Each note, with the category of its warning if it is grave enough for one."""


def raised(notes: Notes) -> tuple[str, ...]:
    """The notes' texts, after raising the graver ones as warnings."""
    for message, category in notes.items():
        if category:
            warn(message, category)
    return tuple(sorted(notes, key=lambda message: notes[message] is None))


def with_positivity(notes: Notes, unsupported: dict[Name, float], advice: str) -> Notes:
    """Where the notes warn of extrapolation already, poor overlap is no second warning."""
    category = None if ExtrapolationWarning in notes.values() else ExtrapolationWarning
    poor = {name: share for name, share in unsupported.items() if share > _POOR_OVERLAP}
    return {f"{poor_overlap(*pair)} {advice}": category for pair in poor.items()} | notes


def no_path(source: str, outcome: Name) -> Notes:
    return {f"The graph has no path from {source} to {outcome!r}.": None}


def notes_on(study: Study, *, bounded: bool, debiased: bool) -> Notes:
    """What a reader of the result should know."""
    query = study.query
    grave: Notes = {**study.arms[0].notes, **study.arms[1].notes}
    if not bounded:
        message = "The rows are too few, or too alike in the treatment, for a confidence interval."
        grave[message] = ExtrapolationWarning
    if study.series and (name := _one_with_time(study)) is not None:
        message = (
            f"{name!r} changes in all units at once between the only two periods, so its effect "
            "cannot be told from a trend. If nothing else changed, attach with time=None."
        )
        grave[message] = CausalWarning
    selectors = [("by", key.consequence) for key in query.by]
    for argument, name in [("where", query.selection.consequence), *selectors]:
        if name is None:
            continue
        message = (
            f"{argument} picks rows by {name!r}, which the intervention changes. "
            "This is the effect expected from what they were like before it. For what would have "
            "become of these very rows, use counterfactual()."
        )
        grave[message] = CausalWarning
    labels = [*(key.values.name for key in query.by if key.node is None), *query.selection.outside]
    outside = ["the Series in by" if name is None else repr(name) for name in dict.fromkeys(labels)]
    if query.selection.members is not None and not query.selection.outside:
        outside.append("the mask in where")
    if study.series:  # the model knows its units and its time
        outside = outside if cuts_across_series(study) else []
    for label in () if debiased else outside:
        message = (
            f"The model in using() does not know {label}, so its estimates miss what that "
            "does to the effect. Use method='dml', or fit a model with it in the graph."
        )
        grave[message] = CausalWarning
    names = (name for name in study.model.nodes if name in study.read)
    notes = list(filter(None, map(query.data.reading_note, names)))
    if structural := int(query.selected.sum() - len(study.groups.rows)):
        notes.append(f"{structural:,} rows in which {query.outcome!r} does not exist are left out.")
    notes += [
        f"{label[0].upper()}{label[1:]} is not in the graph, and is taken to be fixed before the "
        "intervention."
        for label in outside
    ]
    return grave | dict.fromkeys(notes)


def _one_with_time(study: Study) -> Name | None:
    """A treatment that is the same as the period, where there are two."""
    panel, periods = study.model.panel, study.cells[1].astype(float)
    if not panel or panel.n_periods != 2:
        return None
    names = (name for name in study.query.treatments if name not in panel.names)
    return next((name for name in names if determines(periods, [study.facts.shown(name)])), None)


def notes_on_dependence(study: Study) -> Notes:
    """How time and units entered the estimate and its interval."""
    notes = []
    if study.series and (panel := study.model.panel):
        notes.append(panel.describe())
        read = (node for name, node in study.model.nodes.items() if name in study.read)
        notes += [note for node in read for note in node.notes if note.startswith(OUTLIERS)]
    elif clusters := study.clusters:
        notes.append(
            f"The {'instrument' if study.query.instruments else 'treatment'} never varies within "
            f"{clusters.name!r}, so the interval rests on its {clusters.codes.max() + 1:,} "
            "clusters, and on their being treated as if at random."
        )
        if clusters.name not in study.model.nodes:
            notes[-1] += f" To make it part of the model, pass unit={clusters.name!r}."
    elif study.found_unit:
        unit, is_noise = study.found_unit
        notes.append(
            f"Rows with the same {unit.name!r} resemble each other, "
            + ("so the interval is clustered by it" if is_noise else "and it alters the effect")
            + f". If it is fixed before the treatment, adjust for it with unit={unit.name!r}."
        )
    elif study.blocks is not None:
        count = study.blocks.max() + 1
        notes.append(f"The interval is clustered by {count:,} units or runs of periods.")
    return dict.fromkeys(notes)


def note_on_runs(study: Study) -> Notes:
    message = (
        f"There is autocorrelation in {listing(study.query.assigned)} and in the noise of "
        f"{study.query.outcome!r}, so the interval is clustered by runs of consecutive rows. If "
        "they are a time series, name their date or their number with attach(..., time=), to "
        "learn its trend, seasons and carry-over too."
    )
    return {message: None}
