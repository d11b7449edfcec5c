import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans
from sklearn.utils.estimator_checks import parametrize_with_checks

import lumpsplit as ls

SQUARE = np.random.default_rng(0).random((2_000, 2))


@parametrize_with_checks([ls.SOM(), ls.BSOM(n_maps=3)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [ls.SOM, ls.BSOM])
def test_rows_go_to_the_nearest_unit_about_as_well_as_by_k_means(kind):
    model = kind().fit(SQUARE)
    lengths = cdist(SQUARE, model.cluster_centers_)
    assert (model.labels_ == lengths.argmin(1)).all()
    assert model.quantisation_error_ == pytest.approx(lengths.min(1).mean())
    assert (
        model.quantisation_error_
        < 1.1 * KMeans(9, random_state=0).fit_transform(SQUARE).min(1).mean()
    )
    assert ls.plot(model).data[0].type == "heatmap"


def test_neighbours_on_the_grid_are_neighbours_among_the_rows():
    prototypes = ls.SOM((6, 6)).fit(SQUARE).prototypes_.reshape(36, 2)
    assert np.corrcoef(pdist(prototypes), pdist(list(np.ndindex(6, 6))))[0, 1] > 0.9


def test_large_values_lose_no_precision():
    assert (ls.SOM().fit_predict(SQUARE + 1e8) == ls.SOM().fit_predict(SQUARE)).mean() > 0.95


@pytest.mark.parametrize("model", [ls.SOM(3), ls.SOM((0, 2)), ls.SOM(n_steps=0), ls.BSOM(n_maps=0)])
def test_bad_parameters_are_refused(model):
    with pytest.raises(ls.LumpsplitError, match=r"shape|n_steps|n_maps"):
        model.fit(SQUARE)
