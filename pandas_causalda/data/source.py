"""A frame's columns with their digests, by which their descriptions are cached."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from pandas_causalda.base.cache import cached, combine
from pandas_causalda.base.types import Floats, Mask, Name
from pandas_causalda.data.columns import Column, describe_and_read, describe_column, digest


class Source(NamedTuple):
    """Some ``rows`` of a frame, before any column is described."""

    frame: pd.DataFrame
    rows: Mask
    series: dict[Name, "pd.Series[Any]"]
    kinds: Mapping[Name, str]
    keys: dict[Name, bytes]

    @classmethod
    def of(
        cls, frame: pd.DataFrame, rows: Mask, names: Sequence[Name], kinds: Mapping[Name, str]
    ) -> "Source":
        frame = frame if rows.all() else frame[rows]
        series = {name: frame[name] for name in names}
        keys = {name: _key(name, own, kinds.get(name)) for name, own in series.items()}
        return cls(frame, rows, series, kinds, keys)

    def described(self) -> tuple[dict[Name, Column], dict[Name, Floats]]:
        """The columns, and the values that were read for those whose description is new."""
        values: dict[Name, Floats] = {}

        def describe(name: Name) -> Column:
            column, values[name] = describe_and_read(name, self.series[name], self.kinds.get(name))
            return column

        keys = self.keys.items()
        return {
            name: cached(("column", key), partial(describe, name)) for name, key in keys
        }, values


def described(name: Name, series: "pd.Series[Any]", kind: str | None) -> tuple[bytes, Column]:
    """A column's key in `Dataset.keys`, and its description."""
    key = _key(name, series, kind)
    return key, cached(("column", key), partial(describe_column, name, series, kind))


def _key(name: Name, series: "pd.Series[Any]", kind: str | None) -> bytes:
    return combine([ascii((name, kind)).encode(), digest(series)])
