"""The clustering layer, by the KnAC paper's numbers. Equation 9 is `windows.window_matrix`."""

from torch import Tensor


def soft_assignment(latent: Tensor, centres: Tensor, alpha: float = 1.0) -> Tensor:
    """Equation 6, q: Student's t kernel of the Euclidean distance to each centre."""
    distances = (latent[:, None] - centres).norm(dim=2)
    kernel = (1 + distances / alpha) ** (-(alpha + 1) / 2)
    return kernel / kernel.sum(1, keepdim=True)


def target_distribution(q: Tensor) -> Tensor:
    """Equation 7, p: q sharpened, and corrected for the size of each cluster."""
    weights = q**2 / q.sum(0)
    return weights / weights.sum(1, keepdim=True)


def clustering_loss(p: Tensor, q: Tensor) -> Tensor:
    """Equation 8: the Kullback-Leibler divergence of q from p, summed over the windows."""
    return p.xlogy(p / q).sum()
