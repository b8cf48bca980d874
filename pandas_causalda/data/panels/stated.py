"""Arranges the rows by the time that the user states, or says why that cannot be done."""

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import ColumnError, listing
from pandas_causalda.base.types import Name
from pandas_causalda.data.encoding import row_groups
from pandas_causalda.data.panels.fields import Fields
from pandas_causalda.data.panels.guesses import (
    Guess,
    arrangements,
    as_options,
    fullest,
    with_seasons,
)
from pandas_causalda.data.panels.timeline import SPARSEST

_SMALL_GRID = 2_000_000  # cells, which fit in memory however few of them are observed


def require_complete(fields: Fields, name: Name) -> None:
    if (missing := fields[name].isna().to_numpy()).any():
        raise ValueError(
            f"{name!r} says where a row belongs, but is missing in the rows "
            f"{listing(fields.frame.index[missing].tolist())}. Fill it in, or drop those rows."
        )


def arrange_by(fields: Fields, time: Name) -> Guess:
    """With the stated unit, or else the simplest one within which each period has one row."""
    rows, stated = len(fields.frame), fields.indexing.stated_unit
    try:
        groups = arrangements(fields, time)
    except ColumnError as error:
        raise ValueError(
            f"time names {time!r}, whose values cannot be ordered. {error.problem} {error.remedy}"
        ) from None
    for group in groups:
        # An identifier tells all rows apart, but makes no series.
        series = (
            guess
            for guess in group
            if guess.unit_names == stated or rows >= 2 * guess.shape[0] or guess.is_unique_by_design
        )
        if guesses := fullest([guess for guess in series if not len(guess.repeats)]):
            break
    else:
        raise ValueError(_describe_repeats(fields, time))
    guess, *others = guesses
    if others:
        raise ValueError(
            f"The rows could be told apart by {as_options(guesses)}. Choose with unit=."
        )
    if guess.size > max(_SMALL_GRID, 5 * SPARSEST * rows):
        raise ValueError(
            f"The units are observed at different times: {rows:,} rows lie on a "
            f"grid of {guess.size:,} cells. Round {time!r} to a longer period, "
            "or number each unit's rows and name that column as time."
        )
    return with_seasons(fields, guess)


def _describe_repeats(fields: Fields, time: Name) -> str:
    names = fields.indexing.stated_unit or _likeliest_unit(fields, time)
    shown = pd.DataFrame({name: fields[name].array for name in (time, *names)})
    shown = shown.set_axis(fields.frame.index)[shown.duplicated(keep=False).to_numpy()]
    shown = shown.iloc[np.argsort(pd.factorize(pd.MultiIndex.from_frame(shown))[0], kind="stable")]
    return (
        f"{len(shown):,} rows share their {'unit and ' * bool(names)}time with another, and "
        f"each period may have only one row:\n{shown.head(6).to_string()}\nAdd them up or drop "
        "the repeats, or name the columns that tell them apart with unit=."
    )


def _likeliest_unit(fields: Fields, time: Name) -> tuple[Name, ...]:
    rows = len(fields.frame)
    for names in (names for choices in fields.unit_choices(time) for names in choices):
        cells = row_groups([fields.codes(name) for name in (time, *names)], rows)[0]
        if 0.9 * rows <= len(cells) < rows and 2 * fields.units(names).max() < rows:
            return names
    return ()
