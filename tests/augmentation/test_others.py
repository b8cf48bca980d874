"""``others="model"`` fills the columns outside the graph."""

import uuid

import numpy as np
import pandas as pd
import pytest

import pandas_causalda as cda

pytestmark = pytest.mark.filterwarnings("ignore::pandas_causalda.ExtrapolationWarning")


@pytest.fixture
def df(rng):
    n = 400
    tv, shared = rng.normal(50, 10, n), rng.normal(size=n)
    frame = pd.DataFrame(
        {
            "tv": tv,
            "sales": 2 * tv + rng.normal(0, 5, n),
            "radio": tv + rng.normal(0, 3, n),
            "warmth": shared + rng.normal(0, 0.3, n),
            "sky": pd.Categorical(np.where(shared > 0, "sun", "rain")),
            "staff": pd.array(rng.poisson(4, n), "Int64"),
            "id": np.arange(1000, 1000 + n, dtype="int32"),
            "order": [f"A-{k:05}" for k in rng.permutation(n)],
            "token": [str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(n)],
            "tags": [["x"] * (k % 3) for k in range(n)],
        }
    )
    frame.loc[::10, "staff"] = None
    return frame.causal.attach("tv -> sales", others="model")


def test_other_columns_are_joint_with_the_graph_and_each_other(df):
    result = df.causal.augment(3000, random_state=0)
    rows = result.loc["synthetic"]
    assert result.dtypes.equals(df.dtypes)
    assert rows.radio.corr(rows.tv) == pytest.approx(df.radio.corr(df.tv), abs=0.02)
    assert rows.warmth.corr(rows.sky == "sun") == pytest.approx(
        df.warmth.corr(df.sky == "sun"), abs=0.06
    )
    assert rows.staff.isna().mean() == pytest.approx(0.1, abs=0.03)
    assert not rows.radio.isin(df.radio).any()
    assert rows.drop(columns="staff").notna().all(axis=None)
    assert np.array_equal(rows[["tv", "sales"]], df.causal.sample(3000, random_state=0))


def test_identifiers_are_fresh_and_keep_their_style(df):
    model = df.causal.fit()
    result = df.causal.augment(50).causal.using(model).augment(50)
    assert all(result[name].is_unique for name in ("id", "order", "token"))
    assert result.order.str.fullmatch(r"A-\d{5}").all()
    assert result.token.map(uuid.UUID).notna().all()


@pytest.mark.parametrize("do", [{"tv": 0.0}, [{"tv": cda.Shift(30)}, {}]])
def test_other_columns_never_respond(df, do):
    untouched = [{}] * len(do) if isinstance(do, list) else None
    acted, plain = (df.causal.augment(300, do=d, random_state=0) for d in (do, untouched))
    assert not acted.sales.equals(plain.sales)
    pd.testing.assert_frame_equal(acted.iloc[:, 2:], plain.iloc[:, 2:])


def test_nor_do_they_under_a_condition_or_without_a_seed(df):
    options = {"do": {"tv": cda.Shift(30)}, "given": {"sales": pd.Interval(0, 1000)}}
    assert df.causal.augment(500, **options).loc["synthetic"].radio.mean() < 54
    rows = df.causal.augment(500, do=options["do"]).loc["synthetic"]
    assert (rows.tv - rows.radio).agg(["mean", "std"]).tolist() == pytest.approx([30, 3], abs=1)


def test_the_option_is_saved_and_ignores_the_order_of_columns(df, tmp_path):
    df.causal.fit().save(tmp_path / "model")
    mirrored = df[df.columns[::-1]].causal.using(cda.load(tmp_path / "model"))
    result = df.causal.augment(40, random_state=0)
    pd.testing.assert_frame_equal(mirrored.augment(40, random_state=0)[df.columns], result)
    with pytest.raises(ValueError, match="'missing' or 'model'"):
        df.causal.attach("tv", others="drop")


def test_histories_keep_what_belongs_to_a_unit():
    weekly = cda.datasets.weekly_sales()
    sizes = {region: 1000.5 * k for k, region in enumerate(weekly.region.unique())}
    weekly = weekly[["week", "region", "tv"]].assign(size=weekly.region.map(sizes).astype(float))
    weekly = weekly.causal.attach("tv", time="week", unit="region", others="model")
    rows = weekly.causal.augment(600, random_state=0).loc["synthetic"]
    assert (rows["size"] == rows.region.map(sizes).astype(float)).all()


def test_the_remedy_for_an_empty_time_column_fills_it():
    df, graph = cda.datasets.weekly_sales()[["week", "region", "tv", "sales"]], "tv -> sales"
    with pytest.warns(cda.CausalWarning, match="Attach it with time='week'"):
        df.causal.attach(graph).causal.augment(10, random_state=0)
    assert df.causal.attach(graph, time="week").causal.augment(10).notna().all(axis=None)
