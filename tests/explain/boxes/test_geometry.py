from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from lumpsplit.explain.boxes.box import Box
from lumpsplit.explain.boxes.hull import full_hull, plane_hulls
from lumpsplit.explain.boxes.merging import (
    SlabDendrogram,
    boxes_before_largest_jump,
    log_distance,
    merge_neighbours,
)
from lumpsplit.explain.boxes.pruning import prune
from lumpsplit.explain.boxes.slabs import dimensions_by_extent, slab_boxes, slab_edges


def cloud(seed, rows=300, columns=3):
    points = np.random.default_rng(seed).normal(size=(rows, columns))
    return points[points[:, 0].argsort()]


def between(points, low, high):
    return points[(points[:, 0] >= low) & (points[:, 0] <= high)]


@pytest.mark.parametrize("seed", range(5))
def test_plane_hulls_are_those_of_qhull(seed):
    points = cloud(seed, columns=4)
    expected = {row for other in (1, 2, 3) for row in ConvexHull(points[:, [0, other]]).vertices}
    assert set(plane_hulls(points, 0)) == expected
    assert expected <= set(full_hull(points))


@pytest.mark.parametrize("scale", [1, 0.1, 1 / 3])
def test_points_on_an_edge_are_no_vertices(scale):
    grid = np.array([(x, y) for x in range(9) for y in range(9) if y <= min(x, 8 - x, 3)])
    along = grid[:, 0] * scale
    edges = slab_edges(along, plane_hulls(grid * scale, 0))
    assert edges / scale == pytest.approx([0, 3, 5, 8])


def test_a_flat_cluster_has_plane_hulls_but_no_full_one():
    points = np.c_[cloud(0, columns=2), np.ones(300)]
    assert len(full_hull(points)) == 0
    assert set(plane_hulls(points, 0)) == set(ConvexHull(points[:, :2]).vertices)


def test_the_primary_dimension_is_the_widest_in_the_given_units():
    points = np.array([[0.0, 0, 5], [2, 30, 5]])
    assert dimensions_by_extent(points, np.ones(3)) == [1, 0]
    assert dimensions_by_extent(points, np.array([1.0, 100, 1])) == [0, 1]


def test_the_distances_of_the_papers_figure_6():
    left, right = Box(np.zeros(2), np.array([4.0, 6])), Box(np.array([4.0, 0]), np.array([8.0, 3]))
    unit = Box(np.zeros(2), np.ones(2))
    assert np.exp(log_distance(left, right, 36, unit)) == pytest.approx(4 / 3)
    assert np.exp(log_distance(left, right, 42, unit)) == pytest.approx(8 / 7)


@pytest.mark.parametrize("seed", range(5))
def test_merging_agrees_with_recounting_every_pair(seed):
    points = cloud(seed)
    along = points[:, 0]
    edges = np.quantile(along, np.linspace(0, 1, 15), method="nearest")
    slabs = slab_boxes(points, along, edges)
    assert np.any([slab.holds(points) for slab in slabs], axis=0).all()
    tree = merge_neighbours(slabs, edges, along)
    standing, heights = list(edges), []
    while len(standing) > 2:
        pairs = [between(points, *ends) for ends in zip(standing, standing[2:], strict=False)]
        distances = [np.ptp(pair, axis=0).prod() / len(pair) for pair in pairs]
        heights.append(min(distances))
        del standing[1 + np.argmin(distances)]
        assert list(tree.cut(len(standing) - 1)) == standing
    assert tree.heights == pytest.approx(np.array(heights) / max(heights))


def test_merging_stops_before_the_largest_jump():
    # Seven slabs: the second merge jumps most, and the fifth next most.
    tree = SlabDendrogram(np.arange(8.0), np.arange(1, 7), np.array([0, 0.5, 0.55, 0.6, 0.9, 1]))
    assert boxes_before_largest_jump(tree) == 6
    assert boxes_before_largest_jump(tree, 5) == 3
    assert boxes_before_largest_jump(tree, 1) == 1


@pytest.mark.parametrize("most_lost", [0, 6, 60])
@pytest.mark.parametrize("seed", range(4))
def test_pruning_agrees_with_trying_every_line(seed, most_lost):
    points = cloud(seed, rows=60, columns=4)
    best_of_each = []
    for column in (1, 2, 3):
        values = np.sort(points[:, column])
        width, cuts = np.ptp(values), []
        for kept in (part for n in range(1, 60) for part in (values[:n], values[n:])):
            share, lost = np.ptp(kept) / width, 60 - len(kept)
            gain = len(kept) / max(share, 1e-3) - lost / max(1 - share, 1e-3)
            if lost <= most_lost and gain > 0:
                cuts.append((lost, -gain, column, kept[0], kept[-1]))
        best_of_each += sorted(cuts, key=lambda cut: round(cut[1], 6))[:1]
    low, high = points.min(axis=0), points.max(axis=0)
    lost = 0
    if best_of_each:
        lost, _, column, low[column], high[column] = min(best_of_each)
    box = prune(points, 0, most_lost)
    assert np.count_nonzero(~box.holds(points)) == lost
    assert (box.low[0], box.high[0]) == (low[0], high[0])
    if most_lost < 60:  # with no limit, slivers at either end tie
        assert [*box.low, *box.high] == [*low, *high]


def test_slabs_are_closed_and_meet_at_vertices():
    points = cloud(0, columns=2)
    edges = slab_edges(points[:, 0], plane_hulls(points, 0))
    slabs = slab_boxes(points, points[:, 0], edges)
    assert len(slabs) == len(ConvexHull(points).vertices) - 1
    assert all(left.high[0] == right.low[0] for left, right in pairwise(slabs))
