"""MHR as a scikit-learn classifier."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, Self, get_args

import numpy as np
import polars as pl

from lumpsplit.cluster.parameters import require_choice, require_count, require_share
from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import Codes, head_with_all_groups
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.boxes.cover import Coverer, Hull, Stop
from lumpsplit.explain.boxes.faces import Faces
from lumpsplit.explain.boxes.quality import Quality, measure
from lumpsplit.explain.boxes.slabs import interquartile_ranges
from lumpsplit.explain.boxes.wording import Writer
from lumpsplit.explain.estimator import Explainer
from lumpsplit.explain.search.numbers import Numbers
from lumpsplit.features.arrays import Floats
from lumpsplit.rules.model import Expression

Primary = Literal["purest", "widest"]

_PRIMARIES_TRIED = 3
_MOST_COLUMNS_FOR_FULL_HULL = 8  # Qhull's time is exponential in them
_SAMPLE_ROWS, _SAMPLE_ROWS_OF_EACH = 4_000, 50


class MHR(Explainer):
    """Multi-hyperrectangle explanation: each class as the union of a few boxes.

    Args:
        prune: cut the sparse end off each box.
        keep: the least share of a box's rows, and so of a class's, that pruning keeps.
        max_boxes: the most boxes for one class.
        stop: what to do when the largest jump asks for more than `max_boxes`. "reset" uses one
            box, as the paper does; "capped" takes the largest jump within the limit.
        primary: "purest" tries the three columns of largest range, in interquartile ranges of the
            table, and takes the one whose boxes hold fewest rows of other classes. "widest" takes
            the largest range as it stands, which depends on units.
        hull: "planes" joins the flat hulls of the primary dimension with each other column.
            "full" takes the hull in all dimensions, of which there may be eight at most.
        simplify: leave out the boxes and bounds that keep out no other class, and round the rest.

    Attributes:
        columns_: the columns of numbers or times, which boxes span. Times are in seconds.
        boxes_: for each class its `Box`es, with a `low` and a `high` for each of `columns_`.
        primary_: for each class its primary dimension, or None if all its rows are equal.
        dendrograms_: for each class the `Dendrogram` of its merges.
        sample_: for each class a frame of some of its rows, in random order, for figures.
    """

    random_state = 0  # boxes involve no chance: this seeds only `sample_` and held-out folds

    def __init__(
        self,
        prune: bool = True,
        *,
        keep: float = 0.9,
        max_boxes: int = 5,
        stop: Stop = "reset",
        primary: Primary = "purest",
        hull: Hull = "planes",
        simplify: bool = True,
    ) -> None:
        self.prune = prune
        self.keep = keep
        self.max_boxes = max_boxes
        self.stop = stop
        self.primary = primary
        self.hull = hull
        self.simplify = simplify

    @classmethod
    def as_published(cls, prune: bool = True) -> Self:
        """The method with none of the changes that the defaults make."""
        return cls(prune, keep=0.0, primary="widest", hull="full", simplify=False)

    def measures(self, X: Any, y: Any) -> Quality:
        """The paper's measures on labelled rows: IS of the boxes, and the others of their rules."""
        frame, codes = self._read_labelled(X, y)
        points = _as_points([Numbers(frame[name]) for name in self.columns_], frame.height)
        predicted = self._predicted_codes(frame)
        boxes = [box for own in self.boxes_.values() for box in own]
        return measure(codes, predicted, self._covers(frame), boxes, points)

    def _learn(
        self, frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes
    ) -> Sequence[Sequence[tuple[Expression, float]]]:
        faces = Faces(frame, sorted(kinds))
        self.columns_ = list(faces.numbers)
        self._check_parameters()
        points = _as_points(faces.numbers.values(), frame.height)
        # With one class there is nothing to keep out, and every bound describes it.
        simplify = bool(self.simplify) and len(self.classes_) > 1
        coverer, writer = self._coverer(points, simplify), Writer(frame, faces, simplify)
        order = np.random.default_rng(self._seed).permutation(frame.height)
        sample = head_with_all_groups(order, codes, _SAMPLE_ROWS, _SAMPLE_ROWS_OF_EACH)
        self.boxes_, self.primary_, self.dendrograms_, self.sample_ = {}, {}, {}, {}
        rules = []
        for code, key in enumerate(self._keys):
            inside = codes == code
            cover = coverer.cover(points, inside)
            self.boxes_[key], self.dendrograms_[key] = cover.boxes, cover.dendrogram
            self.primary_[key] = None if cover.primary is None else self.columns_[cover.primary]
            self.sample_[key] = frame[sample[inside[sample]]][self.columns_]
            rules.append(writer.rules(cover, inside))
        return rules

    def _coverer(self, points: Floats, simplify: bool) -> Coverer:
        purest = self.primary == "purest"
        return Coverer(
            units=interquartile_ranges(points) if purest else np.ones(points.shape[1]),
            candidates=_PRIMARIES_TRIED if purest else 1,
            hull=self.hull,
            max_boxes=self.max_boxes,
            stop=self.stop,
            try_fewer=simplify,
            keep=self.keep if self.prune else 1.0,
        )

    def _check_parameters(self) -> None:
        require_count("max_boxes", self.max_boxes)
        require_share("keep", self.keep)
        require_choice("prune", self.prune, (True, False))
        require_choice("simplify", self.simplify, (True, False))
        require_choice("stop", self.stop, get_args(Stop))
        require_choice("primary", self.primary, get_args(Primary))
        require_choice("hull", self.hull, get_args(Hull))
        if self.hull == "full" and len(self.columns_) > _MOST_COLUMNS_FOR_FULL_HULL:
            raise LumpsplitError(
                f"The full hull of {len(self.columns_)} columns is out of reach; the limit is "
                f"{_MOST_COLUMNS_FOR_FULL_HULL}. Pass hull='planes', or fewer columns."
            )


def _as_points(columns: Collection[Numbers], n_rows: int) -> Floats:
    return np.array([column.values for column in columns]).reshape(len(columns), n_rows).T
