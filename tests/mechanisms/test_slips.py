"""A few slips do not cancel a rule between a column and its parents, and the summary names them."""

import numpy as np
import pandas as pd
import pytest

import pandas_causalda as cda

FORMULAS = {
    "y = a * b": lambda d: d.a * d.b,
    "y = a + b": lambda d: d.a + d.b,
    "y = a / b, rounded": lambda d: (d.a / d.b + 1e-9).round(2),
    "y = 703 * a / b / b": lambda d: 703 * d.a / d.b**2,
}


def inputs(rng, n):
    return pd.DataFrame({"a": rng.lognormal(3, 0.5, n).round(2), "b": rng.integers(1, 40, n)})


@pytest.mark.parametrize("text", FORMULAS)
@pytest.mark.parametrize("column", ["y", "a"])
@pytest.mark.parametrize(("n", "slips"), [(60, [0]), (1000, [0, 7, 400, 401, 999])])
def test_a_formula_survives_slips(rng, text, column, n, slips):
    df = inputs(rng, n).assign(y=FORMULAS[text])
    df.loc[slips, column] = (df.loc[slips, column] * rng.choice([3, 10], len(slips))).round(2)
    model = cda.CausalModel("a, b -> y").fit(df.set_axis(df.index + 5000))
    assert model.summary().loc["y", "relations"] == text
    named = ", ".join(str(5000 + row) for row in slips)
    assert f"the rule {text}: {named}." in model.summary().loc["y", "notes"]
    rows = model.sample(500, random_state=0)
    np.testing.assert_allclose(rows.y, FORMULAS[text](rows), atol=0.0101 * ("rounded" in text))


def test_an_inequality_survives_slips(rng):
    built = rng.integers(1900, 2008, 1000)
    df = pd.DataFrame({"built": built, "altered": rng.integers(built, 2010)})
    df.loc[3] = 2001, 2000
    model = cda.CausalModel("built -> altered").fit(df)
    assert "1 row breaks the rule altered >= built: 3." in model.summary().loc["altered", "notes"]
    assert model.sample(5000, random_state=0).eval("built <= altered").all()


@pytest.mark.parametrize(
    "formula",
    [
        lambda d: (d.a * d.b).clip(upper=(d.a * d.b).quantile(0.99)),
        lambda d: d.a * d.b * np.where(d.index % 10, 1, 0.9),
    ],
    ids=["a cap", "frequent discounts"],
)
def test_exceptions_with_a_cause_are_no_slips(rng, formula):
    df = inputs(rng, 1000).assign(y=formula)
    assert "y = a * b" not in cda.CausalModel("a, b -> y").fit(df).summary().loc["y", "relations"]


def test_the_summary_speaks_plainly(rng):
    df = pd.DataFrame({"grams": rng.integers(2700, 6300, 200), "eggs": rng.poisson(2, 200)})
    model = cda.CausalModel("grams -> eggs").fit(df.assign(grams=df.grams.mask(df.index < 9)))
    assert set(model.summary().kind) == {"count"}
    assert "whole number" in repr(model)
    for display in (repr(model), model._repr_html_()):
        assert not any(word in display for word in ("gaps", "relation", "quality", "heaped"))
    cda.CausalModel(model.graph, kinds=model.summary().kind.to_dict()).fit(df)


@pytest.mark.parametrize("graph", ["revenue -> cost", "revenue; cost"])
@pytest.mark.parametrize("seed", range(4))
def test_the_tail_of_a_ratio_is_no_slip_but_a_swap_is(graph, seed):
    rng = np.random.default_rng(seed)
    revenue = rng.lognormal(5, 0.8, 2000)

    def relations(table):
        return " ".join(table.causal.attach(graph).causal.fit().summary()["relations"])

    losses = pd.DataFrame({"revenue": revenue, "cost": revenue * rng.lognormal(-1.3, 0.5, 2000)})
    assert 2 < (losses.cost > losses.revenue).sum() < 20
    assert "<=" not in relations(losses)
    parts = losses.assign(cost=revenue * rng.beta(4, 4, 2000))
    parts.iloc[:4] = parts.iloc[:4, ::-1].to_numpy()
    assert "cost <= revenue" in relations(parts)
