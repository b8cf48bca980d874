import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor, VotingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import pandas_causalda as cda
from tests.tables import load

GRAPH = "a -> b; a, b -> y"


def table(n=60, seed=0):
    a, b, y = np.random.default_rng(seed).normal(size=(3, n))
    X = pd.DataFrame({"a": a, "b": a + b})
    return X, (X.a + 2 * X.b + 0.5 * y).rename("y")


class Unweighted(RegressorMixin, BaseEstimator):
    """Remembers what it was given."""

    def fit(self, X, y):
        self.X_, self.y_, self.weights_ = X, y, np.ones(len(y))
        return self

    def predict(self, X):
        return np.zeros(len(X))


class Spy(Unweighted):
    def fit(self, X, y, sample_weight=None, note=None):
        super().fit(X, y)
        self.weights_ = self.weights_ if sample_weight is None else sample_weight
        self.note_ = note
        return self


class SpyWithFolds(Spy):
    def __init__(self, cv=5):
        self.cv = cv


class ClassSpy(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, sample_weight=None):
        self.X_, self.y_, self.weights_ = X, y, sample_weight
        return self


def fit(learner, X, y, graph=GRAPH, **options):
    options = {"n": 200, "weight": 0.5, "random_state": 0, **options}
    return cda.AugmentedRegressor(learner, graph, **options).fit(X, y)


def synthetic_share(spy, y):
    return spy.weights_[~spy.y_.isin(y)].sum() / spy.weights_.sum()


def encoded(learner, *labels):
    encoder = make_column_transformer((OneHotEncoder(), list(labels)), remainder="passthrough")
    return make_pipeline(encoder, learner)


@settings(max_examples=10)
@given(st.floats(0, 1), st.integers(1, 300), st.sampled_from([Spy, Unweighted]))
def test_weight_is_the_synthetic_share(weight, n, learner):
    X, y = table()
    spy = fit(learner(), X, y, n=n, weight=weight).estimator_
    assert synthetic_share(spy, y) == pytest.approx(weight, abs=1e-9 if learner is Spy else 0.02)
    assert spy.y_[spy.y_.isin(y)].is_unique


def test_a_penalty_keeps_its_strength():
    X, y = table()
    plain, augmented = Ridge(100).fit(X, y), fit(Ridge(100), X, y, n=5000).estimator_
    assert augmented.coef_ == pytest.approx(plain.coef_, rel=0.05)


@pytest.mark.parametrize("options", [{"n": 0}, {"weight": 0}])
def test_no_rows_is_the_plain_learner(options):
    X, y = table()
    model = fit(Ridge(), X, y, **options)
    assert (model.n_synthetic_, model.weight_) == (0, 0)
    assert (model.predict(X) == Ridge().fit(X, y).predict(X)).all()


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_the_end_of_nested_pipelines(routing):
    X, y = table()
    inner = make_pipeline(StandardScaler(), TransformedTargetRegressor(make_pipeline(Spy())))
    with config_context(enable_metadata_routing=routing):
        weights = fit(inner, X, y, weight=0.25).estimator_[-1].regressor_[-1].weights_
    assert (len(weights), weights.sum(), weights[0]) == pytest.approx((260, 60, 0.75))


@pytest.mark.parametrize(
    "learner",
    [
        VotingRegressor([("near", KNeighborsRegressor()), ("ridge", Ridge())]),
        GridSearchCV(Ridge(), {"alpha": [1, 10]}, cv=2),
        GridSearchCV(make_pipeline(Ridge()), {"ridge__alpha": [1, 10]}, cv=2),
        HistGradientBoostingRegressor(early_stopping=True, max_iter=30, max_bins=16),
    ],
    ids=["voting", "search", "search over a pipeline", "early stopping"],
)
def test_composite_learners(learner):
    assert fit(learner, *table()).score(*table(300, seed=1)) > 0.8


def test_a_learners_own_folds_each_get_observed_rows():
    X, y = table()
    observed = fit(SpyWithFolds(), X, y).estimator_.y_.isin(y).to_numpy()
    assert min(part.sum() for part in np.array_split(observed, 5)) >= 5


def test_fit_params_reach_the_learner():
    model = cda.AugmentedRegressor(Spy(), GRAPH, weight=0.5).fit(*table(), note="hello")
    assert model.estimator_.note_ == "hello"


def test_auto_keeps_a_large_gain():
    tree, test = DecisionTreeRegressor(min_samples_leaf=15), table(2000, seed=1)
    model = cda.AugmentedRegressor(tree, GRAPH, random_state=0).fit(*table())
    assert 1 - model.score(*test) < 0.3 * (1 - tree.fit(*table()).score(*test))


def test_a_wrong_graph_does_no_harm():
    tree, test = DecisionTreeRegressor(min_samples_leaf=15), table(2000, seed=1)
    model = cda.AugmentedRegressor(tree, "a; b -> y", random_state=0).fit(*table(100))
    assert model.scores_.loc["causal model", "weight"] < 0.2
    assert model.score(*test) > 0.9


def test_auto_leaves_a_rigid_learner_alone():
    X, y = table(150)
    y = y + 3 * X.b**2
    model = cda.AugmentedRegressor(LinearRegression(), random_state=0).fit(X, y)
    assert model.weight_ == 0
    assert model.scores_.loc["stack", "loss"] < model.scores_.loc["estimator", "loss"] / 2
    assert (model.coef_ == LinearRegression().fit(X, y).coef_).all()


def test_auto_costs_five_fits_and_weighs_rows_alike():
    calls = []

    class Counted(DecisionTreeRegressor):
        def fit(self, X, y, sample_weight=None):
            calls.append((len(y), sample_weight))
            return super().fit(X, y)

    model = cda.AugmentedRegressor(Counted(min_samples_leaf=15), random_state=0).fit(*table())
    assert (len(calls), calls[-1]) == (5, (3060, None))
    assert model.feature_importances_.shape == (2,)
    assert not hasattr(model, "coef_")


def test_labels_are_expected_values_and_use_the_children():
    y, noise, more = np.random.default_rng(0).normal(size=(3, 300))
    X = pd.DataFrame({"a": y + noise, "b": y + more})
    spy = fit(Spy(), X, y, "y -> a, b", weight=1).estimator_
    assert (spy.y_ - spy.X_.sum(axis=1) / 3).std() < 0.15  # drawn labels would give 0.58


def test_class_probabilities_are_weights():
    X, y = table(200)
    spy = (
        cda.AugmentedClassifier(ClassSpy(), n=100, weight=1, random_state=0)
        .fit(X, y > 0)
        .estimator_
    )
    totals = pd.Series(spy.weights_).groupby(spy.X_["a"]).agg(["sum", "size"])
    assert totals["sum"].tolist() == pytest.approx([2] * 100, abs=0.03)
    assert totals["size"].max() == 2


def test_each_tree_of_a_forest_misses_a_third_of_the_observed_rows():
    forest = fit(RandomForestRegressor(10), *table(), n=600).estimator_
    seen = [np.isin(np.arange(60), rows).mean() for rows in forest.estimators_samples_]
    assert np.mean(seen) == pytest.approx(0.63, abs=0.06)


def test_no_row_lies_far_beyond_the_observed():
    X, y = table()
    rows = fit(Spy(), X := np.exp(X), y, n=1000).estimator_.X_
    assert (rows <= X.max() + (X.max() - X.min()) / 4).all(axis=None)


def test_auto_skips_a_fold_that_lacks_a_column():
    X, y = table()
    learner = DecisionTreeRegressor(min_samples_leaf=15)
    sparse = X.assign(c=X["a"].where(X.index == 3))
    assert fit(learner, sparse, y, f"{GRAPH}; c", weight="auto").n_synthetic_ == 200
    with pytest.raises(ValueError, match="Every value of 'c' is missing"):
        fit(learner, X.assign(c=np.nan), y, f"{GRAPH}; c", weight="auto")


def test_columns_outside_the_graph_are_generated_or_borrowed():
    X, y = table(100)
    X = X.assign(c=3 * X.b + X.a / 10, id=[f"row {i}" for i in range(100)])
    rows = fit(Spy(), X, y, weight=1).estimator_.X_
    assert rows.c.corr(rows.b) > 0.99
    assert not rows.c.isin(X.c).any()
    assert rows.id.isin(X.id).all()


def test_a_placeholder_in_the_target_is_not_learned():
    X, y = table(200)
    y = (y + 30).round(1).mask(X.index % 70 == 0, 9999)
    assert fit(Spy(), X, y).estimator_.y_.max() < 50


def test_a_code_after_a_scale_is_not_learned():
    X, y = table(200)
    y = (y.rank() // 41 + 1).mask(X.index % 10 == 0, 9)
    assert fit(Spy(), X, y).estimator_.y_.max() < 6


def test_polars_and_a_legacy_seed():
    polars = pytest.importorskip("polars")
    X, y = table()
    expected = fit(Ridge(), X, y, random_state=np.random.RandomState(0)).predict(X)
    X, y = polars.from_pandas(X), polars.from_pandas(y)
    assert (fit(Ridge(), X, y, random_state=np.random.RandomState(0)).predict(X) == expected).all()
    with pytest.raises(TypeError, match=r"not a polars DataFrame.*to_pandas"):
        cda.CausalModel("a -> b").fit(X)


def test_auto_never_switches_do_off():
    train, test = cda.datasets.cows(200), cda.datasets.cows(split="test")
    learner = encoded(DecisionTreeClassifier(max_depth=3), "background", "coat")
    parts = [(rows.drop(columns="animal"), rows["animal"]) for rows in (train, test)]
    do = {"background": cda.Cut("animal")}
    model = cda.AugmentedClassifier(learner, train.causal.graph, do=do, random_state=0)
    assert model.fit(*parts[0]).weight_ == 1
    assert model.score(*parts[1]) > 0.75
    assert model.set_params(weight=0).fit(*parts[0]).score(*parts[1]) < 0.5


def test_cross_validation_does_not_leak():
    X, y = table(80)
    noise = pd.Series(np.random.default_rng(5).permutation(y), name="y")
    model = cda.AugmentedRegressor(KNeighborsRegressor(1), GRAPH, weight=0.9, random_state=0)
    assert cross_val_score(model, X, noise, cv=3).max() < 0


def test_outer_pipeline_search_clone_and_pickle():
    X, y = table()
    model = cda.AugmentedRegressor(Ridge(), cda.Graph(GRAPH), n=50, random_state=0)
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), model)
    grid = {
        "augmentedregressor__weight": [0.2, 0.5],
        "augmentedregressor__estimator__alpha": [1, 1e4],
    }
    search = GridSearchCV(pipeline, grid, cv=2).fit(X, y)
    assert search.best_params_["augmentedregressor__estimator__alpha"] == 1
    for copy in pickle.loads(pickle.dumps(search)), clone(search).fit(X, y):
        assert (copy.predict(X) == search.predict(X)).all()


def test_seeds_cover_the_learner_and_leave_global_state_alone():
    X, y = table()
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    tree = DecisionTreeRegressor(splitter="random", max_depth=3)
    seeds = 1, 1, 2, None, np.random.default_rng(1)
    first, again, *others = (fit(tree, X, y, random_state=seed).predict(X) for seed in seeds)
    assert (first == again).all()
    assert all((first != other).any() for other in others)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002
    assert tree.random_state is None


def test_how_the_target_is_found():
    X, y = table()
    expected = fit(Ridge(), X, y).predict(X)
    for same in (
        y.to_numpy(),
        y.tolist(),
        y.rename("label"),
        y.to_frame(),
        y.set_axis(y.index[::-1]),
    ):
        assert (fit(Ridge(), X, same).predict(X) == expected).all()
    assert fit(Ridge(), X.to_numpy(), y.to_numpy(), "0 -> 1; 0, 1 -> 2").target_ == 2
    assert list(X) == ["a", "b"]


def test_integer_labels():
    X, y = (pd.DataFrame(part.to_numpy()) for part in table())
    model = fit(Ridge(), X, y, "0 -> 1; 0, 1 -> y")
    assert model.target_ == "y"
    assert (model.predict(X[[1, 0]]) == model.predict(X)).all()


def test_nodes_that_x_lacks_are_latent():
    X, y = table(300)
    model = fit(LinearRegression(), X[["b"]], y, n=3000, weight=1)
    assert model.estimator_.coef_ == pytest.approx([2.5], abs=0.15)
    with pytest.raises(cda.NotIdentifiedError):
        fit(Ridge(), X[["b"]], y, do={"b": 0})
    with pytest.raises(ValueError, match="'a', which X lacks"):
        fit(Ridge(), X[["b"]], y, do={"a": 0})


def test_a_model_lends_its_options():
    X, y = table()
    model = cda.CausalModel(GRAPH, mechanisms={"y": lambda rows: rows["a"] * 0})
    assert abs(fit(Ridge(), X, y, model, n=2000, weight=1).estimator_.coef_).max() < 0.4


def test_missing_values():
    X, y = table(200)
    X, y = X.mask((X.index % 5 == 0)[:, None] & [False, True]), y.mask(X.index % 4 == 1)
    spy = fit(Spy(), X, y.astype("Float64"), n=1000).estimator_
    assert (len(spy.y_), spy.y_.isna().sum(), spy.y_.dtype) == (1150, 0, float)
    assert spy.X_["b"][150:].isna().mean() == pytest.approx(0.2, abs=0.06)


def test_a_messy_table_keeps_its_dtypes(data):
    df = load(data, "messy_customers")
    X = df[[name for name in df if name in df.causal.graph and name != "spend"]]
    spy = fit(Spy(), X, df["spend"], df.causal.graph).estimator_
    pd.testing.assert_series_equal(spy.X_.dtypes, X.dtypes)


def test_a_level_and_a_class_seen_once():
    X, y = table()
    X["b"] = np.where(X.index == 7, "once", np.where(X.b > 0, "high", "low"))
    classes = np.where(X.index == 9, 70, np.where(y > 0, 10, 20))
    learner = encoded(LogisticRegression(), "b")
    for weight in "auto", 0.5:
        model = cda.AugmentedClassifier(learner, GRAPH, n=100, weight=weight, random_state=0)
        assert model.fit(X, classes).classes_.tolist() == [10, 20, 70]


@pytest.mark.parametrize("dtype", [bool, "boolean", "Int64", float, str, object, "category"])
def test_class_dtypes(dtype):
    X, y = table()
    classes = (y > 0).astype(dtype)
    model = cda.AugmentedClassifier(LinearSVC(), GRAPH, n=50, weight=0.5, random_state=0)
    assert (model.fit(X, classes).predict(X) == classes).mean() > 0.9
    assert hasattr(model, "decision_function")
    assert not hasattr(model, "predict_proba")


@pytest.mark.parametrize("method", ["model", "kernel"])
def test_balance_levels_the_classes_by_conditioning(method):
    X, y = table(200)
    classes = pd.cut(y, [-np.inf, -4, 4, np.inf], labels=["low", "usual", "high"])
    model = cda.AugmentedClassifier(ClassSpy(), GRAPH, balance=True, method=method, random_state=0)
    spy = model.fit(X, classes).estimator_
    totals = pd.Series(spy.weights_).groupby(spy.y_).sum()
    assert (totals / totals.sum()).tolist() == pytest.approx([1 / 3] * 3)
    high = spy.weights_ * (spy.y_ == "high")
    assert np.average(spy.X_["b"], weights=high) > 1.5  # do would leave it at 0


def test_balance_finds_more_of_a_rare_class():
    (X, y), (new_X, new_y) = table(200), table(2000, seed=1)
    model = cda.AugmentedClassifier(LogisticRegression(), GRAPH, weight=0.5, random_state=0)
    plain, balanced = (
        recall_score(
            new_y > 4, model.set_params(balance=on).fit(X[["a"]], y > 4).predict(new_X[["a"]])
        )
        for on in (False, True)
    )
    assert balanced > plain + 0.2


def test_the_kernel_method_gives_its_weighted_rows():
    X, y = table()
    rows, weights = X.assign(y=y).causal.attach(GRAPH).causal.augment_weighted()
    spy = fit(Spy(), X, y, method="kernel", n="auto").estimator_
    assert spy.y_[60:].tolist() == rows["y"].tolist()
    assert spy.weights_[60:] == pytest.approx(30 * weights.to_numpy() / weights.sum())
    assert fit(Spy(), X, y, method="kernel", n=20).n_synthetic_ <= 20


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: (X.rename(columns={"a": "A"}), y), "For 'A', the graph has 'a'"),
        (lambda X, y: (X.assign(y=y), y.rename("z")), "target 'z' is not in the graph"),
        (lambda X, y: (X.assign(y=y), y), "also a column of X"),
        (lambda X, y: (X[["a"]], y.to_numpy()), "lacks several nodes: 'b', 'y'"),
        (lambda X, y: (X.to_numpy(), y), "no column names.*set_output"),
        (lambda X, y: (X, y.astype(str)), "regressor needs numbers"),
        (lambda X, y: (X, y[:5]), "inconsistent numbers"),
        (lambda X, y: (X.assign(b=["p", "q"] * 30), y), "labels or times in 'b'"),
        (lambda X, y: (X.assign(b=pd.date_range("2020", periods=60)), y), "times in 'b'"),
        (lambda X, y: (X.assign(b=X.b.mask(X.index == 3)), y), "missing values in 'b'"),
    ],
)
def test_bad_data(change, message):
    with pytest.raises(ValueError, match=message):
        cda.AugmentedRegressor(Ridge(), GRAPH, random_state=0).fit(*change(*table()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weight": 2}, "from 0 to 1"),
        ({"n": -1}, "whole number"),
        ({"n": 10**13}, "memory"),
        ({"method": "kernal"}, "Did you mean 'kernel'"),
        ({"method": "kernel", "do": {"a": 0}}, "cannot intervene"),
        ({"do": {"c": 0}}, "'c' is not in the graph"),
        ({"estimator": LogisticRegression()}, "Use AugmentedClassifier"),
        ({"estimator": Ridge}, "instance"),
        ({"do": {"a": cda.Cut()}}, r"'a' has none.*invariant_to=\['a'\]"),
        ({"do": {"a": 0}, "graph": None}, "do needs a graph"),
        ({"do": {"a": 0}, "invariant_to": ["b"]}, "not both"),
        ({"invariant_to": ["B"]}, "Did you mean 'b'"),
        ({"invariant_to": "y"}, "names the target"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cda.AugmentedRegressor(Ridge(), GRAPH).set_params(**options).fit(*table())


def test_sample_weights_shape_the_synthetic_rows():
    X, y = table(300)
    weights = np.where(X.a > 0, 9.0, 1.0)
    model = cda.AugmentedRegressor(Spy(), n=1000, weight=0.5, random_state=0)
    spy = model.fit(X, y, sample_weight=weights).estimator_
    assert spy.X_.a[300:].mean() == pytest.approx(np.average(X.a, weights=weights), abs=0.12)
    assert spy.weights_[:300] == pytest.approx(weights / 2)


def test_groups_share_a_fold():
    X, y = table(20)
    X, y = (
        X.loc[X.index.repeat(5)] + table(100, 1)[0].to_numpy() / 100,
        y.sample(frac=1, random_state=0).repeat(5),
    )
    X, people = X.reset_index(drop=True), X.index
    model = cda.AugmentedRegressor(KNeighborsRegressor(1), n=50, random_state=0)
    leaky, grouped = (model.fit(X, y, groups=groups).scores_["loss"] for groups in (None, people))
    assert leaky["estimator"] < y.var() / 4 < grouped["stack"]


def test_a_target_named_as_a_feature_is_not_taken_for_another_node():
    X, y = table(60)
    with pytest.raises(ValueError, match=r"'b' is also a column of X.*y.rename\('y'\)"):
        cda.AugmentedRegressor(Ridge(), GRAPH).fit(X, np.exp(X["b"]))
    model = cda.AugmentedRegressor(Ridge(), "0 -> 1 -> 2", weight=0)
    with pytest.raises(ValueError, match="pass a DataFrame"):
        model.fit(X.to_numpy(), y.rename(1))
    assert model.fit(X.to_numpy(), pd.DataFrame(y.to_numpy())).target_ == 2


def test_a_long_table_costs_one_fit_unless_rows_are_asked_for():
    X, y = table(30_000)
    assert cda.AugmentedRegressor(Spy(), GRAPH).fit(X, y).scores_.empty
    model = cda.CausalModel(GRAPH, mechanisms={"y": "linear"})
    spy = fit(Spy(), X, y, model, n=500).estimator_
    assert len(spy.y_) == 30_500
    assert (spy.y_ - spy.X_.a - 2 * spy.X_.b)[30_000:].std() < 0.05


def test_the_teacher_finds_the_curved_column_of_a_wide_table():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 35))).add_prefix("x")
    X["x3"] = X["x3"].mask(X.index < 5)
    y = X.x20**2 + X.pop("x0") / 10
    spy = fit(Spy(), X, y.rename("y"), None, weight=1).estimator_
    assert (spy.y_ - spy.X_.x20**2).abs().median() < 0.15


def test_a_learner_that_does_not_overfit_needs_no_teacher():
    X, y = table(1000)
    model = cda.AugmentedRegressor(Ridge(), GRAPH, random_state=0).fit(X, y)
    assert (model.n_synthetic_, model.scores_.index.tolist()) == (0, ["estimator"])
    model.set_params(estimator=DecisionTreeRegressor(min_samples_leaf=100))
    assert model.fit(X, y).n_synthetic_ == 3000
