"""The verbs contributions and response."""

import numpy as np
import pandas as pd
import pytest

import pandas_causalda as cda

pytestmark = pytest.mark.filterwarnings("ignore::pandas_causalda.ExtrapolationWarning")
GRAPH = "z -> a, y; a, b, plan -> y; idle"


@pytest.fixture
def shop(rng):
    z, b = rng.normal(size=600), rng.uniform(0, 2, 600)
    a, plan = (1 + 0.5 * z + rng.normal(size=600)).clip(0), rng.choice(["x", "y", "<z>"], 600)
    y = z + 2 * a + a * b + (plan == "y") + rng.normal(0, 0.3, 600)
    columns = {"z": z, "a": a, "b": b, "plan": plan, "idle": rng.random(600), "y": y}
    return pd.DataFrame(columns, index=np.arange(600)[::-1]).causal.attach(GRAPH)


def test_channels_get_their_true_contributions_and_returns():
    frame, truth = cda.datasets.weekly_sales(), cda.datasets.weekly_sales_contributions()
    found = frame.causal.contributions("sales", ["tv", "social"], random_state=0)
    more = cda.datasets.weekly_sales_contributions(do={"tv": cda.Scale(1.01)}).tv - truth.tv
    assert truth.sum()[["tv", "social"]].between(found.table.low, found.table.high).all()
    assert (found.rows.tv - truth.tv).abs().mean() < 0.1 * truth.tv.mean()
    assert found.table.per_unit["tv"] == pytest.approx(found.rows.tv.sum() / frame.tv.sum())
    assert found.table.marginal["tv"] == pytest.approx(100 * more.sum() / frame.tv.sum(), rel=0.2)


def test_interacting_causes_add_up_to_more_than_their_joint_total(shop):
    found = shop.causal.contributions("y", ["a", "b"], random_state=0)
    both = (shop.a * shop.b).sum()
    assert found.table.total.tolist() == pytest.approx([2 * shop.a.sum() + both, both], rel=0.1)
    assert found.joint.total == pytest.approx(2 * shop.a.sum() + both, rel=0.1)
    assert found.rows.index.equals(shop.index)
    assert np.allclose(found.rows.sum(), found.table.total)


def test_labels_need_a_baseline_and_a_cause_without_a_path_adds_nothing(shop):
    with pytest.raises(ValueError, match="Name its baseline"):
        shop.causal.contributions("y", "plan")
    found = shop.causal.contributions("y", ["plan", "idle"], versus={"plan": "x"}, random_state=0)
    assert found.table.total["plan"] == pytest.approx((shop.plan == "y").sum(), rel=0.15)
    assert found.table.loc["plan", ["per_unit", "marginal"]].isna().all()
    assert not found.table.loc["idle"].any()
    assert "no path from 'idle'" in repr(found)


def test_synthetic_rows_are_left_out_and_a_given_model_is_used(shop):
    model = shop.causal.fit()
    more = shop.causal.augment(50, random_state=0).causal.using(model)
    rows = more.contributions("y", "a", random_state=0).rows
    lost = shop.y - shop.causal.counterfactual({"a": 0}, random_state=0).y
    assert len(rows) == len(shop)
    assert rows.a.sum() == pytest.approx(lost.sum(), rel=0.02)


def test_weights_weigh_the_total(shop):
    weighted = shop.assign(w=1 + 4.0 * (shop.a > 1)).causal.attach(GRAPH, weights="w")
    found = weighted.causal.contributions("y", "a", random_state=0)
    truth = len(shop) * np.average(shop.a * (2 + shop.b), weights=weighted.w)
    assert found.table.total["a"] == pytest.approx(truth, rel=0.05)


def test_the_curve_follows_the_truth_over_time():
    table = cda.datasets.weekly_sales().causal.response("sales", "tv", values=[0, 40, 120]).table
    truth = [cda.datasets.weekly_sales(do={"tv": value}).sales.mean() for value in table.index]
    assert table.estimate.tolist() == pytest.approx(truth, rel=0.01)
    assert (table.low < table.estimate).all()


def test_the_curve_is_not_confounded_and_labels_get_a_row_each(shop):
    curve = shop.causal.response("y", "a", random_state=0)
    truth = (shop.y - shop.a * (2 + shop.b)).mean() + curve.table.index * (2 + shop.b.mean())
    assert (curve.table.low < truth).all()
    assert (truth < curve.table.high).all()
    assert curve.plot().axes
    levels = shop.causal.response("y", "plan", random_state=0)
    assert levels.table.estimate["y"] - levels.table.estimate["x"] == pytest.approx(1, abs=0.15)
    assert "<z>" not in levels._repr_html_()
    assert (
        shop.causal.response("y", "idle").table.estimate.tolist()
        == [pytest.approx(shop.y.mean())] * 11
    )


@pytest.mark.parametrize(
    ("verb", "arguments", "options", "message"),
    [
        ("contributions", ("y", ["a", "y"]), {}, "is the outcome"),
        ("contributions", ("y", ["nowhere"]), {}, "nowhere"),
        ("contributions", ("y", []), {}, "list of columns"),
        ("contributions", ("y", "a"), {"versus": {"b": 1}}, "versus names 'b'"),
        ("contributions", ("y", "a"), {"versus": cda.Shift(1)}, "use effect"),
        ("response", ("y", ["a", "b"]), {}, "one cause"),
        ("response", ("y", "a"), {"values": []}, "values is a list"),
        ("response", ("y", "plan"), {"values": ["w"]}, "'w'"),
    ],
)
def test_bad_input_is_named(shop, verb, arguments, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        getattr(shop.causal, verb)(*arguments, **options)


def test_there_is_no_return_on_amounts_that_mostly_cancel():
    df = cda.datasets.weekly_sales(60, 1)
    usual, lowest = (
        df.causal.contributions("sales", "price", versus=price).table.per_unit.item()
        for price in (df.price.median(), df.price.min())
    )
    assert np.isnan(usual)
    assert lowest == pytest.approx(-120, rel=0.5)
