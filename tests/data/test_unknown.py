"""Codes for "not known" near the real values, and placeholders under an intervention."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pandas_causalda as cda

SIZE = 1500
OUTCOMES = {
    "9 after 1 to 5": (lambda rng, t: 1 + rng.binomial(4, 0.35 + 0.25 * t), [9]),
    "8 and 9 after 1 to 5": (lambda rng, t: 1 + rng.binomial(4, 0.35 + 0.25 * t), [8, 9]),
    "9 after a flag": (lambda rng, t: rng.binomial(1, 0.3 + 0.4 * t), [9]),
    "99 among ages": (lambda rng, t: rng.integers(18, 87, len(t)) + 10 * t, [99]),
    "-1 among counts": (lambda rng, t: rng.poisson(2 + 2 * t), [-1]),
    "-2 and -8 among days": (lambda rng, t: rng.poisson(20 + 5 * t), [-8, -2]),
    "9999": (lambda rng, t: 2 * t + rng.normal(size=len(t)), [9999]),
}


def placeholders(values, name="y"):
    df = pd.DataFrame({name: values})
    return cda.CausalModel(name).specification.dataset(df).columns[name].placeholders.tolist()


@pytest.mark.parametrize(("outcome", "codes"), OUTCOMES.values(), ids=OUTCOMES)
def test_every_verb_gives_the_effect_on_the_real_values(rng, outcome, codes):
    t = rng.integers(2, size=SIZE)
    y, coded = outcome(rng, t), rng.random(SIZE) < 0.05 + 0.15 * t
    truth = y[~coded & (t == 1)].mean() - y[~coded & (t == 0)].mean()
    df = pd.DataFrame({"t": t, "y": np.where(coded, rng.choice(codes, SIZE), y)})
    verbs = df.causal.attach("t -> y").causal
    on, off = (verbs.sample(20_000, do={"t": v}, missing="fill", random_state=v).y for v in (1, 0))
    treated, control = (verbs.do({"t": v}, random_state=0).y for v in (1, 0))
    redrawn = treated.mask(treated.isin(codes)) - control.mask(control.isin(codes))
    assert treated.isin(codes).mean() == pytest.approx(0.2, abs=0.05)
    estimate = verbs.effect("y", {"t": 1}, versus={"t": 0}, random_state=0).estimate
    assert [estimate, (on - off).mean(), redrawn.mean()] == pytest.approx([truth] * 3, rel=0.12)
    rows = verbs.sample(20_000, random_state=0)
    assert rows.y.dtype == df.y.dtype
    assert rows.y.isin(codes).mean() == pytest.approx(coded.mean(), abs=0.015)
    assert verbs.counterfactual({"t": 1}, random_state=0).y[coded].equals(df.y[coded])


@pytest.mark.parametrize("own_effect", [0, 3])
def test_a_code_stays_a_value_only_if_a_child_tells_it_apart(rng, own_effect):
    z = rng.normal(size=SIZE)
    days, coded = rng.poisson(20 * np.exp(z / 5)), rng.random(SIZE) < 0.1 + 0.3 * (z > 0)
    y = days / 5 + own_effect * coded + rng.normal(size=SIZE)
    df = pd.DataFrame({"z": z, "days": np.where(coded, -2, days), "y": y})
    model = cda.CausalModel("z -> days -> y").fit(df)
    assert ("placeholder" in model.summary().notes["days"]) == (not own_effect)
    rows = model.sample(3000, given={"days": -2}, random_state=0)
    assert (rows.days == -2).all()
    assert rows.y.mean() == pytest.approx(y[coded].mean(), abs=0.25)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("store", np.repeat([1, 2, 3, 4, 5, 9], 50)),
        ("price", [*range(20, 80)] * 5 + [99] * 30),
        ("profit", [*np.arange(1, 200) / 10] + [-1] * 100),
        ("opinion", np.repeat(range(-3, 4), [200, 40, 40, 40, 40, 40, 200])),
        ("days", [*range(100)] + [-1] * 400),
        ("hours", [*range(1, 99)] * 3 + [99] * 40),
        ("loss", [*range(100)] * 3 + [-100] * 40),
    ],
)
def test_real_values_that_stand_apart_are_kept(name, values):
    assert not placeholders(values, name)


def test_a_name_or_a_stated_kind_decides(rng):
    values = [*rng.poisson(0.8, 300), *[-1] * 6]
    assert (placeholders(values), placeholders(values, "n_children")) == ([], [-1])
    model = cda.CausalModel("age", kinds={"age": "count"}).fit(pd.DataFrame({"age": values}))
    assert model.summary().gaps["age"] == 0


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.floats(0, 95), st.floats(0.5, 20), st.integers(20, 2000))
def test_tails_and_even_spreads_hold_no_unknown(seed, mean, spread, size):
    rng = np.random.default_rng(seed)
    assert not placeholders(rng.normal(mean, spread, size).round())
    assert not placeholders(rng.poisson(spread / 3, size))
    assert not placeholders(rng.integers(100, size=size))


def test_placeholders_can_be_given_under_an_intervention(rng):
    t = rng.integers(2, size=500)
    y = np.where(rng.random(500) < 0.3, rng.choice([7, 8, 9], 500), rng.integers(1, 4, 500) + t)
    model = cda.CausalModel("t -> y").fit(pd.DataFrame({"t": t, "y": y}))
    for asked, found in (None, {7, 8, 9}), (9, {9}), ([7, 8], {7, 8}):
        assert set(model.sample(50, do={"t": 1}, given={"y": asked}, random_state=0).y) == found
    with pytest.raises(ValueError, match="mixes real values"):
        model.sample(5, given={"y": [1, 9]})
