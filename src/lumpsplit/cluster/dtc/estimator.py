"""Deep temporal clustering as a scikit-learn estimator."""

from dataclasses import fields
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lumpsplit.cluster.dtc.settings import Settings
from lumpsplit.cluster.dtc.signals import ScaledSignals, clock_of
from lumpsplit.cluster.parameters import seed_of
from lumpsplit.cluster.states.summary import StateLog
from lumpsplit.data.estimator_inputs import read_features
from lumpsplit.data.kinds import choose_columns, clock_among
from lumpsplit.data.names import find_column
from lumpsplit.data.sampling import shuffled_rows
from lumpsplit.errors import LumpsplitError
from lumpsplit.extras import require
from lumpsplit.features.arrays import Ints
from lumpsplit.features.encoding import Encoder
from lumpsplit.features.scaling import Scale
from lumpsplit.progress import stage


class DTC(ClusterMixin, BaseEstimator):
    """A log's states, told apart by how the signals move. Fitting needs the extra `dtc`.

    Args:
        n_clusters: by default, as many as last and lie apart, from 1 to 12.
        window: the rows in a window. By default 6, 12, 24, 48 and 96 are tried.
        stride, pool_size: in rows; by default a sixth of the window.
        filters, kernel_size: of the convolution; the deconvolution has the same kernel size.
        units: of the two bidirectional LSTMs, in each direction.
        dropout, recurrent_dropout: of the LSTMs' inputs, and of their states.
        neighbours: whether windows that are near in time are drawn together. Without it, as in
            the paper, the latent space holds the phase of a signal rather than its rhythm.
        epochs: of pre-training. By default it stops when the loss stops falling.
        batch_size, learning_rate: for Adam.
        alpha: the degrees of freedom in equation 6.
        time, group: the columns that order the rows and tell machines apart. A table's only
            column of dates is its `time`; with none, the rows are in order as they stand.
        device: where PyTorch trains; by default a CUDA GPU if there is one.
        random_state: the seed. PyTorch's own generator is not used.

    Attributes:
        labels_: each row's state; 0 is the largest.
        n_clusters_: the number of states, less any that won no row's vote.
        window_: the rows in a window.
        loss_curve_: the mean loss of each round or epoch, of pre-training and then of tuning.
        summary_: a frame of each state's rows, share, visits and typical duration.
        left_out_: each column that was not used, with the reason.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        window: int | None = None,
        stride: int | None = None,
        filters: int = 32,
        kernel_size: int = 5,
        pool_size: int | None = None,
        units: tuple[int, int] = (16, 8),
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        neighbours: bool = True,
        epochs: int | None = None,
        batch_size: int = 128,
        learning_rate: float = 0.01,
        alpha: float = 1.0,
        time: str | None = None,
        group: str | None = None,
        device: str | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.window = window
        self.stride = stride
        self.filters = filters
        self.kernel_size = kernel_size
        self.pool_size = pool_size
        self.units = units
        self.dropout = dropout
        self.recurrent_dropout = recurrent_dropout
        self.neighbours = neighbours
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.alpha = alpha
        self.time = time
        self.group = group
        self.device = device
        self.random_state = random_state

    @classmethod
    def as_published(cls, n_clusters: int, **changes: Any) -> Self:
        """With the settings of the KnAC paper's section 4.2.2, and Adam's usual rate."""
        return cls(
            n_clusters,
            window=10,
            stride=5,
            filters=10,
            pool_size=5,
            units=(50, 1),
            dropout=0.1,
            recurrent_dropout=0.3,
            neighbours=False,
            epochs=10,
            batch_size=512,
            learning_rate=0.001,
        ).set_params(**changes)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on a log's windows, and give each row a state. `y` is ignored."""
        frame = read_features(self, X, reset=True)
        time, group = (
            name and find_column(name, frame.columns) for name in (self.time, self.group)
        )
        columns = choose_columns(frame, skip={n: "it orders the rows" for n in (time, group) if n})
        if not columns.kinds:
            raise LumpsplitError(
                f"No column varies over these {frame.height:,} sample(s), so DTC has no signal."
            )
        order = shuffled_rows(frame, columns.kinds, seed_of(self.random_state))
        time = time or clock_among(columns.left_out)
        self.fit_encoded(frame, Encoder(frame, columns.kinds, order), time, group)
        self.left_out_ = columns.left_out
        names = list(map(str, range(self.n_clusters_)))
        self.log_ = StateLog(frame, columns.kinds, self.labels_, names, time, group)
        return self

    def fit_encoded(
        self, frame: pl.DataFrame, encoder: Encoder, time: str | None, group: str | None
    ) -> Self:
        """Fit on columns that a review has already chosen."""
        settings = self.settings()
        if (settings.n_clusters or 1) > frame.height or (settings.window or 1) > frame.height:
            raise LumpsplitError(f"Neither n_clusters nor window may exceed {frame.height:,} rows.")
        stage("Loading PyTorch")
        require("torch", "dtc", "DTC")
        from lumpsplit.cluster.dtc.model import Model

        self._columns, self._encoder, self._ordering = frame.columns, encoder, (time, group)
        features, clock = encoder.encode(frame), clock_of(frame, time, group)
        self._scale = Scale.fit(features, np.zeros(frame.height, int))
        signals = ScaledSignals.of(features, clock, self._scale)
        self._model = Model.fit(signals, settings, seed_of(self.random_state))
        self.labels_ = self._model.number_by_size(signals)[clock.positions]
        self.n_clusters_ = int(self.labels_.max()) + 1
        self.window_, self.loss_curve_ = self._model.network.width, self._model.losses
        return self

    def settings(self) -> Settings:
        """The parameters of the network and its training, checked."""
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    @property
    def summary_(self) -> pl.DataFrame:
        check_is_fitted(self)
        return self.log_.summary()

    def predict(self, X: Any) -> Ints:
        """Each row's state, by the vote of the windows of `X` that hold it."""
        check_is_fitted(self)
        frame = read_features(self, X, reset=False)
        frame = frame.rename(dict(zip(frame.columns, self._columns, strict=True)))
        clock = clock_of(frame, *self._ordering)
        signals = ScaledSignals.of(self._encoder.encode(frame), clock, self._scale)
        return self._model.vote(signals)[clock.positions]
