"""The points of a dose-response curve share work, and must agree with separate computations."""

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::pandas_causalda.ExtrapolationWarning")


def world(kind, rng, n=500):
    z, shop = rng.normal(size=n), np.arange(n) % 25
    dose, noise = z + rng.normal(size=n), rng.normal(size=n)
    if kind == "clusters":
        dose, noise = rng.normal(size=25)[shop], noise + rng.normal(size=25)[shop]
    t, values = dose, [-1.0, 0.0, 1.0]
    if isinstance(kind, int):
        t, values = pd.qcut(dose, kind, labels=False).astype(str), ["0", "1", str(kind - 1)]
    y = np.exp((dose + z) / 4 + noise) if kind == "long tail" else np.tanh(dose) + z + noise
    df = pd.DataFrame({"z": z, "t": t, "y": y, "shop": shop})
    kinds = {"t": "categorical"} if isinstance(kind, int) else {}
    return df.causal.attach("z -> t, y; t -> y", kinds=kinds), list(dict.fromkeys(values))


@pytest.mark.parametrize("kind", ["numbers", 2, 4, 10, "long tail", "clusters"])
def test_each_point_is_what_it_would_be_alone(rng, kind):
    df, values = world(kind, rng)

    def curve(values):
        return df.causal.response("y", "t", values=values, random_state=0).table

    alone = pd.concat([curve([value]) for value in values])
    pd.testing.assert_frame_equal(curve(values), alone, rtol=1e-9)
    step = df.causal.effect("y", {"t": values[-1]}, versus={"t": values[0]}, random_state=0)
    rise = alone.estimate.iloc[-1] - alone.estimate.iloc[0]
    assert rise == pytest.approx(step.estimate, abs=step.std_error)
