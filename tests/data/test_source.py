import numpy as np
import pandas as pd

from pandas_causalda.data.source import Source, described


def test_a_description_is_shared_by_content_and_by_nothing_else(rng):
    df = pd.DataFrame({"a": rng.integers(9, size=30), "b": rng.choice(["x", "y"], 30)})
    every = np.ones(30, dtype=bool)
    source = Source.of(df, every, ["a", "b"], {})
    columns = source.described()[0]
    assert described("a", df.a.set_axis(df.index + 5), None) == (source.keys["a"], columns["a"])
    others = [
        Source.of(df, every, ["a"], {"a": "categorical"}),
        Source.of(df, df.index > 0, ["a"], {}),
        Source.of(df.astype({"a": float}), every, ["a"], {}),
    ]
    assert len({other.keys["a"] for other in [source, *others]}) == 4
    assert others[0].described()[0]["a"].kind == "categorical"


def test_one_row_is_described_and_read(rng):
    df = pd.DataFrame({"a": rng.normal(size=3), "only here": ["x", "y", "z"]})
    columns, values = Source.of(df, df.index == 1, list(df), {}).described()
    assert columns["a"].support.low == columns["a"].support.high == df.a[1]
    assert values["only here"].tolist() == [0]
