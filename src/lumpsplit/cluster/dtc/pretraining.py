"""Choose the width of the windows, and train the autoencoder on them."""

from dataclasses import replace

import numpy as np

from lumpsplit.cluster.dtc.counting import WindowNeighbours, choose_grouping
from lumpsplit.cluster.dtc.screening import screen
from lumpsplit.cluster.dtc.settings import Settings
from lumpsplit.cluster.dtc.signals import ScaledSignals, shifts
from lumpsplit.cluster.dtc.slowness import slow_axes
from lumpsplit.cluster.dtc.training import Trainer, embed
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.timeseries.windows import Windows
from lumpsplit.progress import stage

_WIDTHS = (6, 12, 24, 48, 96)
_USUAL_WIDTH = 30
_FEWEST_WINDOWS = 100  # side by side; the network would learn fewer by heart
_LONGER_IS_BETTER = 0.43  # longer windows straddle more changes, and that must not rule them out
_WINDOWS_TO_JUDGE = 1_200
_ROUND = 25  # steps
_TRIAL_ROUNDS, _FEWEST_ROUNDS, _MOST_ROUNDS = 2, 4, 40
_MOST_VISITS = 60  # to each row, for the same reason as `_FEWEST_WINDOWS`
_PROGRESS = 0.01  # the fall in the loss that earns another round


def pretrain(signals: ScaledSignals, settings: Settings, rng: np.random.Generator) -> Trainer:
    widths = [settings.window] if settings.window else _widths(signals.segments)
    if len(widths) == 1:
        trainer = start(signals, widths[0], settings, rng)
    else:
        trainer = max((start(signals, width, settings, rng) for width in widths), key=_promise)
    if settings.epochs is None:
        _until_settled(trainer)
    for epoch in range(settings.epochs or 0):
        stage(f"Training DTC's autoencoder: epoch {epoch + 1} of {settings.epochs}")
        trainer.train_epoch()
    return trainer


def start(
    signals: ScaledSignals, width: int, settings: Settings, rng: np.random.Generator
) -> Trainer:
    """An untrained network for windows of this width."""
    windows = Windows.sliding(signals.segments, width, settings.stride_of(width))
    if settings.neighbours:
        signals = replace(signals, emphasis=screen(signals, width, rng))
    return Trainer(signals, windows, settings, rng)


def labelled(trainer: Trainer) -> tuple[Floats, WindowNeighbours]:
    """The axes of the clustering layer's space, and some windows in that space."""
    signals, rng, some = trainer.signals, trainer.rng, trainer.draw(_WINDOWS_TO_JUDGE)
    beside = some.moved(shifts(some.width, (len(some),), rng))
    points, shuffled = np.split(embed(trainer.network, signals.paired(some, rng)).cpu().numpy(), 2)
    neighbours = embed(trainer.network, signals.cut(beside)).cpu().numpy()
    axes = slow_axes(points, shuffled) if trainer.settings.neighbours else np.eye(points.shape[1])
    placed = points @ axes, neighbours @ axes, shuffled @ axes
    return axes, WindowNeighbours(*placed, some.starts, signals.emphasis.believable)


def _widths(segments: Ints) -> list[int]:
    """Those at which the usual row's series has room for a window and its neighbours."""
    usual = int(np.median(np.bincount(segments)[segments]))
    longest = min(usual // 3, len(segments) // _FEWEST_WINDOWS)
    return [width for width in _WIDTHS if width <= longest] or [min(max(usual // 3, 2), _WIDTHS[0])]


def _promise(trainer: Trainer) -> tuple[float, float]:
    """After a short training, how much the clusters say of what comes next."""
    width = trainer.windows.width
    stage(f"Trying DTC on windows of {width} rows")
    for _ in range(_TRIAL_ROUNDS):
        trainer.train(_ROUND)
    information = choose_grouping(labelled(trainer)[1], trainer.rng).information
    return information * width**_LONGER_IS_BETTER, -abs(np.log(width / _USUAL_WIDTH))


def _until_settled(trainer: Trainer) -> None:
    rows_a_round = _ROUND * trainer.batch * trainer.windows.width
    most = _MOST_VISITS * len(trainer.signals.values) // rows_a_round
    losses = trainer.losses
    while len(losses) < _FEWEST_ROUNDS or (
        len(losses) < min(most, _MOST_ROUNDS) and losses[-1] < min(losses[:-1]) - _PROGRESS
    ):
        stage(f"Training DTC's autoencoder: step {_ROUND * len(losses):,}")
        trainer.train(_ROUND)
