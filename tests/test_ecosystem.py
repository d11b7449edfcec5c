"""Every estimator among scikit-learn's own tools."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_classifier
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import lumpsplit as ls

ROWS = np.arange(180)
TRUTH = ROWS % 3
# A pandas index that is not the row's place, as after a shuffle.
X = pd.DataFrame(
    np.random.default_rng(0).normal(np.array([[0, 0], [12, 12], [24, 0]])[TRUTH]),
    ROWS[::-1],
    ["speed", "drum amps"],
)
Y = pd.Series(np.array(["off", "slow", "fast"])[TRUTH], X.index, name="state")

# NumPy's numbers, since grids are often made by `arange`.
GRIDS = {
    "KnAC": {"n_clusters": np.arange(3, 5)},
    "RuleExplainer": {"max_conditions": np.arange(1, 3)},
    "AnchorExplainer": {"max_conditions": np.arange(1, 3), "precision": np.array([0.9])},
    "MHR": {"max_boxes": np.arange(1, 3), "prune": np.array([True])},
    "SPRADA": {"random_state": np.arange(2)},
    "SOM": {"shape": [(1, 1), (np.int64(1), np.int64(3))]},
    "BSOM": {"shape": [(1, 1), (1, 3)], "n_maps": np.arange(3, 4)},
    "COPKMeans": {"n_clusters": np.arange(2, 4)},
    "ExClus": {"n_clusters": np.arange(2, 4), "mapper": ["pca"]},
}


def pipeline(model, frames="pandas"):
    return Pipeline([("scale", StandardScaler().set_output(transform=frames)), ("model", model)])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("frames", ["pandas", "polars"])
@pytest.mark.parametrize("name", GRIDS)
def test_a_search_over_a_pipeline_keeps_names_and_survives_pickling(name, frames):
    model = getattr(ls, name)()
    grid = {f"model__{parameter}": values for parameter, values in GRIDS[name].items()}
    scoring = None if hasattr(model, "score") else "adjusted_rand_score"
    search = GridSearchCV(pipeline(model, frames), grid, scoring=scoring, cv=2, error_score="raise")
    restored = pickle.loads(pickle.dumps(search.fit(X, Y)))
    best = restored.best_estimator_["model"]
    assert adjusted_rand_score(TRUTH, restored.predict(X)) == 1
    assert list(restored.predict(X)) == list(Y if is_classifier(model) else search.predict(X))
    assert list(best.feature_names_in_) == list(X.columns)
    assert not hasattr(clone(best), "feature_names_in_")
    if hasattr(best, "rulebook_"):
        assert (best.rulebook_.target, set(best.rulebook_.inputs)) == ("state", set(X.columns))
    with pytest.raises(ValueError, match="same order"):
        best.predict(X[X.columns[::-1]])


@pytest.mark.parametrize("name", ["KnAC", "RuleExplainer", "AnchorExplainer", "SPRADA", "ExClus"])
def test_a_model_of_text_categories_and_gaps_pickles(name):
    mixed = pl.from_pandas(X).with_columns(
        pl.when(pl.Series(ROWS % 7 > 0)).then("speed"),
        gear=pl.Series(["low", "mid", "top"]).gather(TRUTH),
        note=pl.Series([f"the pump ran {Y.iloc[row]} all day in bay b{row % 50}" for row in ROWS]),
    )
    model = getattr(ls, name)().fit(mixed, Y)
    assert list(pickle.loads(pickle.dumps(model)).predict(mixed)) == list(model.predict(mixed))


@pytest.mark.parametrize("model", [ls.SOM((1, 3)), ls.COPKMeans(3)])
def test_the_score_is_minus_the_squared_distance_to_the_centres(model):
    gaps = X.to_numpy()[:, None] - model.fit(X).cluster_centers_
    assert model.score(X) == pytest.approx(-(gaps**2).sum(2).min(1).sum())


def test_arguments_of_fit_pass_through_a_search():
    def best(model, cv=2, **arguments):
        search = GridSearchCV(
            pipeline(model), {}, scoring="adjusted_rand_score", cv=cv, error_score="raise"
        )
        named = {f"model__{name}": value for name, value in arguments.items()}
        return search.fit(X, Y, **named).best_estimator_["model"]

    assert list(best(ls.KnAC(), clusters=TRUTH * 5).clusters_) == [0, 5, 10]
    assert np.array_equal(best(ls.ExClus(), embedding=X.to_numpy()).embedding_, X)
    labels = best(ls.COPKMeans(3), cv=[(ROWS, ROWS)], must_link=[(0, 179)]).labels_
    assert labels[0] == labels[179]


def test_a_search_reaches_the_parameters_of_an_inner_clusterer():
    search = GridSearchCV(ls.KnAC(clusterer=KMeans(n_init=1)), {"clusterer__n_clusters": [4]}, cv=2)
    assert len(search.fit(X, Y).best_estimator_.clusters_) == 4


def test_a_clone_still_explains_the_fitted_model():
    tree = DecisionTreeClassifier().fit(X, Y)
    explainer = clone(ls.AnchorExplainer(model=tree)).fit(X)
    assert list(explainer.predict(X)) == list(tree.predict(X))
