import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from pandas_causalda.data.parents import Parents


def chain(n=1000, seed=0, noise=1.0):
    a, b, c = np.random.default_rng(seed).normal(size=(3, n))
    return pd.DataFrame({"a": a, "b": a + b, "c": a + b + noise * c}).causal.attach("a -> b -> c")


@pytest.mark.parametrize("noise", [1, 0.01])
def test_a_prediction_uses_parents_and_children(noise):
    model, new = chain(noise=noise).causal.fit(), chain(200, 1, noise).set_axis(range(5, 205))
    found = new[["a", "c"]].causal.using(model).predict("b")
    assert (found - (new.a * noise**2 + new.c) / (1 + noise**2)).abs().median() < 0.1 * noise
    pd.testing.assert_series_equal(found, new.causal.using(model).predict("b"))


def test_a_prediction_looks_through_a_missing_value():
    new = chain(200, 1).assign(b=np.nan)
    found = new.causal.using(chain().causal.fit()).predict("a")
    assert np.polyfit(new.c, found, 1)[0] == pytest.approx(1 / 3, abs=0.06)


def test_probabilities_follow_bayes_rule():
    rng = np.random.default_rng(0)
    df = pd.DataFrame({"y": rng.choice(["no", "yes"], 1000)})
    df = df.assign(x=(df.y == "yes") + rng.normal(size=1000)).causal.attach("y -> x")
    found = df.causal.predict("y", probabilities=True)
    assert (found["yes"] - expit(df.x - 0.5)).abs().mean() < 0.04
    assert df.causal.predict("y").tolist() == found.idxmax(axis=1).tolist()
    with pytest.raises(ValueError, match="no probabilities"):
        df.causal.predict("x", probabilities=True)


def test_imputation_mends_a_bias_and_keeps_the_spread():
    whole = chain()
    hidden = (whole.c > 0) & (whole.index % 2 == 0)
    df = whole.assign(b=whole.b.mask(hidden))
    drawn, means = (df.causal.impute(draw=on, random_state=0).b[hidden] for on in (True, False))
    assert drawn.mean() == pytest.approx((whole.a + whole.c)[hidden].mean() / 2, abs=0.1)
    assert (means - whole.b[hidden]).var() == pytest.approx(0.5, rel=0.2)
    assert (drawn - means).var() == pytest.approx(0.5, rel=0.25)


def test_an_identity_gives_the_value_back_and_structural_values_stay():
    rng = np.random.default_rng(0)
    whole = pd.DataFrame(rng.integers(1000, size=(200, 2)), columns=["a", "b"]).astype("Int64")
    whole = whole.assign(total=whole.a + whole.b, married=rng.random(200) < 0.5)
    whole["spouse"] = np.where(whole.married, rng.normal(40, 5, 200), np.nan)
    df = whole.assign(a=whole.a.mask(whole.index < 20))
    df = df.causal.attach("a, b -> total; married -> spouse")
    result = df.causal.impute(random_state=0)
    assert (result.a == whole.a).all()
    assert result.spouse.equals(whole.spouse)
    assert df.causal.predict("spouse").isna().equals(~whole.married)


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_only_missing_cells_change(seed):
    whole = chain(60).assign(c=lambda rows: pd.cut(rows.c, 3, labels=list("xyz")), note=None)
    df = whole.mask(np.random.default_rng(seed).random(whole.shape) < 0.1).set_axis([7] * 60)
    before, result = df.copy(), df.causal.impute(random_state=seed)
    pd.testing.assert_frame_equal(df, before)
    pd.testing.assert_frame_equal(
        result.where(df.notna().to_numpy())[["a", "b", "c"]], df[["a", "b", "c"]]
    )
    assert result[["a", "b", "c"]].notna().all(axis=None)
    assert result.equals(df.causal.impute(random_state=seed))


def test_over_time_the_past_is_used():
    x, noise = np.random.default_rng(0).normal(size=(2, 150))
    whole = pd.DataFrame({"t": range(150), "x": x, "y": np.roll(x, 1) + noise / 10})
    df = whole.assign(y=whole.y.mask(whole.t % 10 == 5)).causal.attach("x[t-1] -> y", time="t")
    assert (df.causal.predict("y") - whole.y)[1:].std() < 0.3
    assert (df.causal.impute(random_state=0).y - whole.y)[5::10].std() < 0.4


def far_and_undamped(df, x):
    """The prediction of y, and the model's own mean."""
    model, new = df.causal.attach("x -> y").causal.fit(), pd.DataFrame({"x": x, "y": np.nan})
    node = model.scm.nodes["y"]
    own = node.mechanism.mean(Parents(node.parents, (new.x.to_numpy(),), len(new)), node.column)
    found = new.causal.using(model).predict("y")
    assert new.causal.using(model).impute(draw=False).y.tolist() == pytest.approx(found.tolist())
    return found.to_numpy(), own


@pytest.mark.parametrize("noise", [0, 0.3])
def test_a_straight_trend_goes_on_far_beyond_the_data(rng, noise):
    x = rng.random(1000)
    df = pd.DataFrame({"x": x, "y": x + noise * rng.normal(size=1000)})
    assert far_and_undamped(df, [-3.0, 4.0])[0] == pytest.approx([-3, 4], rel=0.12)


def test_a_bent_and_noisy_trend_is_damped_only_far_out(rng):
    x = rng.random(1000)
    df = pd.DataFrame({"x": x, "y": x**4 + 0.4 * rng.normal(size=1000)})
    found, own = far_and_undamped(df, [0.5, 1.2, 3.0, 30.0])
    assert found[:2] == pytest.approx(own[:2])
    assert found[1] < found[2] < found[3] < own[3] / 5


def test_a_value_that_does_not_exist_is_not_imputed_with_a_placeholder(rng):
    married = rng.random(400) < 0.5
    spouse = np.where(married, rng.normal(40, 5, 400), np.nan)
    spouse[np.flatnonzero(married)[:60]] = 999
    df = pd.DataFrame({"married": married, "spouse": spouse}).causal.attach("married -> spouse")
    assert df.causal.impute(random_state=0).spouse.equals(df.spouse)


def test_children_carry_a_value_beyond_the_data_only_if_they_agree(rng):
    a, first, second = rng.normal(size=(3, 500))
    df = pd.DataFrame({"a": a, "b": 2 * a + 0.2 * first, "c": 0.1 * second - a})
    new = pd.DataFrame({"b": [20, -20, 200], "c": [-10, 10, -1]})
    found = new.causal.using(df.causal.attach("a -> b, c").causal.fit()).predict("a")
    assert found[:2].tolist() == pytest.approx([10, -10], rel=0.1)
    assert abs(found[2]) <= np.abs(a).max() + 0.5


def test_an_identity_is_solved_beyond_the_data(rng):
    df = pd.DataFrame(rng.integers(100, size=(200, 2)), columns=["a", "b"]).eval("total = a + b")
    model = df.causal.attach("a, b -> total").causal.fit()
    new = pd.DataFrame({"a": [np.nan, 700], "b": [20, 20], "total": [520, np.nan]})
    filled = new.causal.using(model).impute(draw=False)
    assert filled.to_numpy().tolist() == [[500, 20, 520], [700, 20, 720]]


def test_a_bounded_child_is_not_taken_for_a_formula(rng):
    a, base = rng.lognormal(size=(2, 1500))
    b = base + np.round(4 * rng.exponential(size=1500) + 0.05 * a)
    df = pd.DataFrame({"a": a, "base": base, "b": b})
    model = df[:500].causal.attach("a, base -> b").causal.fit()
    assert "base" in model.summary().relations["b"]
    errors = df[500:].causal.using(model).predict("a") - a[500:]
    assert (errors**2).mean() < 1.2 * a[500:].var()
