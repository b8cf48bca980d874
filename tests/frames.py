"""Random frames of every supported dtype, for property tests."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import strategies as st

from pandas_causalda import Graph


def _labels(z):
    return np.array(["low", "mid", "high"])[np.digitize(z, [-0.5, 0.5])]


def _days(z):
    return pd.Series(pd.Timestamp("2024-03-01") + pd.to_timedelta(np.rint(z * 90), unit="D"))


def _whole(z):
    return pd.Series(np.rint(z * 3).astype("int64"))


MAKERS = {
    "float64": lambda z: pd.Series(z),
    "float32": lambda z: pd.Series(np.round(z, 2), dtype="float32"),
    "float16": lambda z: pd.Series(z, dtype="float16"),
    "Float64": lambda z: pd.Series(np.exp(2 * z), dtype="Float64"),
    "zero-inflated": lambda z: pd.Series(np.round(np.expm1(z.clip(0)), 2)),
    "tiny": lambda z: pd.Series(z * 1e-20),
    "offset": lambda z: pd.Series(z + 1e9),
    "constant": lambda z: pd.Series(np.full(len(z), 2.5)),
    "int64": _whole,
    "int8": lambda z: pd.Series((z * 80).clip(-128, 127).astype("int8")),
    "uint8": lambda z: pd.Series((128 + z * 90).clip(0, 255).astype("uint8")),
    "huge": lambda z: _whole(z) + 2**62,
    "uint64": lambda z: _whole(z).abs().astype("uint64") + np.uint64(2**63),
    "Int16": lambda z: _whole(z).astype("Int16"),
    "flag": lambda z: pd.Series((z > 0).astype("int64")),
    "float flag": lambda z: pd.Series((z > 0).astype("float64")),
    "bool": lambda z: pd.Series(z > 0),
    "boolean": lambda z: pd.Series(z > 0, dtype="boolean"),
    "object bool": lambda z: pd.Series(z > 0).astype(object),
    "object int": lambda z: _whole(z).astype(object),
    "object": lambda z: pd.Series(_labels(z), dtype=object),
    "str": lambda z: pd.Series(_labels(z)),
    "string": lambda z: pd.Series(_labels(z), dtype="string"),
    "category": lambda z: pd.Series(pd.Categorical(_labels(z), ["unused", "mid", "low", "high"])),
    "ordered": lambda z: pd.Series(pd.Categorical(_labels(z), ["low", "mid", "high"], True)),
    "intervals": lambda z: pd.Series(pd.cut(z, [-9, 0, 1, 9])),
    "datetime": _days,
    "datetime[s]": lambda z: _days(z).astype("datetime64[s]"),
    "datetime[ns]": lambda z: pd.Series((1.7e18 + z * 1e16).astype("int64").view("M8[ns]")),
    "zoned": lambda z: _days(z).dt.tz_localize("Europe/Paris"),
    "zoned hours": lambda z: (
        (_days(z) + pd.to_timedelta(z, unit="h")).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    ),
    "date": lambda z: pd.Series([date(2024, 1, 1) + timedelta(int(v * 50)) for v in z]),
    "period": lambda z: _days(z).dt.to_period("M"),
    "timedelta": lambda z: pd.Series(pd.to_timedelta(np.rint(np.exp(z) * 60), unit="min")),
    "arrow int": lambda z: _whole(z).astype("int32[pyarrow]"),
    "arrow float": lambda z: pd.Series(z, dtype="double[pyarrow]"),
    "arrow bool": lambda z: pd.Series(z > 0, dtype="bool[pyarrow]"),
    "arrow text": lambda z: pd.Series(_labels(z), dtype=pd.ArrowDtype(pa.string())),
    "arrow time": lambda z: _days(z).astype(pd.ArrowDtype(pa.timestamp("ms"))),
    "arrow zoned": lambda z: (
        _days(z).dt.tz_localize("UTC").astype(pd.ArrowDtype(pa.timestamp("us", "UTC")))
    ),
    "arrow date": lambda z: _days(z).dt.date.astype(pd.ArrowDtype(pa.date32())),
    "arrow span": lambda z: (_days(z) - _days(z * 0)).astype(pd.ArrowDtype(pa.duration("s"))),
}


def make_column(kind, z, gaps):
    series = MAKERS[kind](z)
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iub":
        return series
    return series.mask(gaps) if gaps.any() else series


@st.composite
def attached_frames(draw):
    size = draw(st.sampled_from([1, 2, 3, 8, 40, 150]))
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    kinds = draw(st.lists(st.sampled_from(list(MAKERS)), min_size=1, max_size=4))
    strength = draw(st.sampled_from([0, 0.8, 1]))
    common, columns = rng.normal(size=size), {}
    for position, kind in enumerate(kinds):
        gaps = rng.random(size) < draw(st.sampled_from([0, 0, 0.1, 0.6]))
        gaps[0] = False
        z = strength * common + (1 - strength) * rng.normal(size=size)
        columns[position if position % 2 else f"{kind} {position}"] = make_column(kind, z, gaps)
    df = pd.DataFrame(columns)
    df.index = draw(st.sampled_from([df.index, rng.permutation(size) * 3, ["same"] * size]))
    order = draw(st.permutations(list(columns)))
    pairs = [(a, b) for i, b in enumerate(order) for a in order[:i]]
    return df.causal.attach(Graph([p for p in pairs if draw(st.integers(0, 3))], nodes=order))
