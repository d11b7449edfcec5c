import numpy as np
import pytest
from scipy import stats

import lumpsplit as ls
from tests.optional import optional

torch = optional("torch")

from benchmarks.dtc import plain_forward  # noqa: E402
from lumpsplit.cluster.dtc import equations  # noqa: E402
from lumpsplit.cluster.dtc.network import Autoencoder  # noqa: E402


@pytest.mark.parametrize("alpha", [1, 3])
def test_equations_6_to_8(alpha):
    rng = np.random.default_rng(0)
    latent, centres = rng.normal(size=(9, 2)), rng.normal(size=(3, 2))
    q = stats.t(alpha).pdf(np.sqrt(np.linalg.norm(latent[:, None] - centres, axis=2)))
    q /= q.sum(1, keepdims=True)
    p = np.array([[q[i, j] ** 2 / q[:, j].sum() for j in range(3)] for i in range(9)])
    p /= p.sum(1, keepdims=True)
    ours = equations.soft_assignment(torch.tensor(latent), torch.tensor(centres), alpha)
    target = equations.target_distribution(ours)
    assert np.allclose(ours.numpy(), q) and np.allclose(target.numpy(), p)
    loss = equations.clustering_loss(target, ours).item()
    assert loss == pytest.approx(stats.entropy(p, q, axis=1).sum())


@pytest.mark.parametrize(
    ("width", "pool", "kernel"), [(10, 5, 5), (48, 8, 5), (11, 3, 4), (6, 1, 9), (2, 2, 1)]
)
def test_the_quick_layers_give_what_the_plain_ones_give(width, pool, kernel):
    rng = np.random.default_rng(0)
    settings = ls.DTC(window=width, pool_size=pool, kernel_size=kernel).settings()
    network = Autoencoder(3, width, settings, rng)
    windows = torch.tensor(rng.normal(size=(7, width, 3))).float()
    latent, rebuilt = plain_forward(network, windows.mT)
    assert torch.allclose(network.encode(windows), latent.mT, atol=1e-5)
    assert torch.allclose(network.decode(latent.mT), rebuilt.mT, atol=1e-5)


@pytest.mark.parametrize("kind", ["dropout", "recurrent_dropout"])
def test_dropout_acts_only_in_training_and_lets_every_layer_learn(kind):
    network = Autoencoder(2, 12, ls.DTC(**{kind: 0.5}).settings(), np.random.default_rng(0))
    windows = torch.ones(3, 12, 2)
    calm = network.eval().encode(windows)
    thinned = network.train().encode(windows)
    assert not torch.allclose(thinned, calm)
    network.decode(thinned).sum().backward()
    assert all(weights.grad.any() for weights in network.parameters())
    assert torch.equal(network.eval().encode(windows), calm)
