"""Bends that only look like valleys: projected on its chord, an arc is thin in the middle."""

import numpy as np

from lumpsplit.evidence.curves import ROWS_AT_MOST, crossing
from lumpsplit.features.arrays import Floats, Mask, group_means
from lumpsplit.features.neighbours import nearest
from lumpsplit.features.numerics import whitening, winsorise_radius
from lumpsplit.features.scaling import z_scores

_ROWS_FOR_AN_ARC = 20
_BRIDGED = 1.15
_THIN = 0.82
_ARC_FITS = 0.65  # an arc's misfit, as a share of the thickness of the two sides


def along_arc(points: Floats, upper: Mask) -> Floats | None:
    """Each row's angle along an arc, if that fits the rows much better than two bars do."""
    if (found := _main_plane(points)) is None:
        return None
    flat, aspect = found
    best, angles = _ARC_FITS, None
    # Scaling the columns has made any circle an ellipse.
    for factor in aspect ** np.array([0, 0.5, 1]):
        plane = flat * [1, factor]
        design = np.column_stack([2 * plane, np.ones(len(plane))])
        spokes = plane - np.linalg.lstsq(design, (plane**2).sum(1))[0][:2]
        within = plane - group_means(plane, upper * 1, 2)[upper * 1]
        thickness = _deviation(within @ np.linalg.eigh(within.T @ within)[1][:, 0])
        misfit = _deviation(np.hypot(*spokes.T)) / (thickness + 1e-12)
        if misfit < best:
            best, angles = misfit, np.arctan2(spokes[:, 1], spokes[:, 0])
    if angles is None:
        return None
    order = np.argsort(angles)
    ordered, sides = angles[order], upper[order]
    if (sides[1:] != sides[:-1]).sum() > 4 + 0.25 * min(upper.sum(), (~upper).sum()):
        return None  # the sides lie alongside each other, not one after the other
    opening = np.diff(ordered, prepend=ordered[-1] - 2 * np.pi).argmax()
    return (angles - ordered[opening]) % (2 * np.pi)


def _ribbon(points: Floats, upper: Mask, ratio: float) -> Floats | None:
    """The rows in their main plane, if they are far thinner there than Gaussians would be.

    Two Gaussians with a deep valley (`ratio`) between them are thin together, but not one by one.
    """
    if (found := _main_plane(points[:ROWS_AT_MOST])) is None:
        return None
    plane, upper = found[0], upper[:ROWS_AT_MOST]
    sides = [plane[side] for side in (upper, ~upper) if side.sum() >= _ROWS_FOR_AN_ARC]
    thin = sides and np.mean([_thickness(side) for side in sides]) < _THIN
    return z_scores(plane) if thin or (ratio > 0.2 and _thickness(plane) < _THIN) else None


def _thickness(plane: Floats) -> float:
    """How far apart neighbours are, as a share of how far they'd be in such a Gaussian."""
    whitened = plane @ whitening(np.cov(plane.T) + 1e-9 * np.eye(2))
    # Half the rows of a standard Gaussian have their fourth neighbour within this distance.
    in_a_gaussian = np.sqrt(4 * 3.67 / len(plane))
    return float(np.median(nearest(whitened, whitened, 5)[1][:, -1]) / in_a_gaussian)


def _main_plane(points: Floats) -> tuple[Floats, float] | None:
    """The two widest axes and their aspect ratio, if they hold much of the rows' variance."""
    if points.shape[1] < 2:
        return None
    centred = points - points.mean(0)
    tamed = winsorise_radius(centred)
    variances, axes = np.linalg.eigh(tamed.T @ tamed)
    if variances[-2] <= 1e-6 * variances[-1] or variances[-2:].sum() < 0.4 * variances.sum():
        return None
    return centred @ axes[:, [-1, -2]], float(np.sqrt(variances[-1] / variances[-2]))


def _deviation(values: Floats) -> float:
    return float(np.abs(values - np.median(values)).mean())


def is_bridged(points: Floats, scores: Floats, upper: Mask, ratio: float) -> bool:
    """Whether the sides are joined around a bend, however thin the middle of their scores."""
    planes = _bend(points, scores), _ribbon(points, upper, ratio)
    return any(
        p is not None and crossing(p, upper[: len(p)], coarse=True) < _BRIDGED for p in planes
    )


def _bend(values: Floats, scores: Floats) -> Floats | None:
    """A plane that shows the rows near score zero lying off to one side, if they clearly do."""
    if values.shape[1] < 2:
        return None
    along = z_scores(scores)
    near = z_scores(np.exp(-((scores / (np.median(np.abs(scores)) + 1e-12)) ** 2)))
    near = z_scores(near - along * (near @ along) / len(along))
    across = winsorise_radius(values - values.mean(0))
    across = across - np.outer(along, along @ across / len(along))
    widest = np.linalg.eigh(across.T @ across)[1][:, -min(3, values.shape[1] - 1) :]
    across = z_scores(across @ widest)
    # An arc is off to one side there, and a ring off to both.
    lean = near @ across / len(near)
    if np.linalg.norm(lean) > max(0.3, 3.5 / np.sqrt(len(near))):
        return np.column_stack([along, z_scores(across @ lean)])
    bulge = near @ z_scores(np.abs(across)) / len(near)
    if bulge.max() > max(0.3, 3 / np.sqrt(len(near))):
        return np.column_stack([along, across[:, bulge.argmax()]])
    return None
