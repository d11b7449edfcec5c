"""The whole of DTC: the pre-trained autoencoder, and the clustering layer that is tuned with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from lumpsplit.cluster.choosing import best_centres
from lumpsplit.cluster.dtc.counting import choose_grouping
from lumpsplit.cluster.dtc.equations import clustering_loss, soft_assignment, target_distribution
from lumpsplit.cluster.dtc.network import Autoencoder
from lumpsplit.cluster.dtc.pretraining import labelled, pretrain
from lumpsplit.cluster.dtc.settings import Settings
from lumpsplit.cluster.dtc.signals import Emphasis, ScaledSignals
from lumpsplit.cluster.dtc.training import Trainer, embed_all
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.timeseries.windows import Windows
from lumpsplit.progress import stage

_STARTS = 10
_TUNING_ROUNDS = 5
_STEPS_A_ROUND = 8
_TUNING_RATE = 0.1  # of the rate of pre-training
_SETTLED = 0.005  # the share of windows that may still change cluster in a round


class ClusteringLayer(nn.Module):
    """Centres that are trained, in a space whose axes are fixed."""

    def __init__(self, axes: Floats, centres: Floats, alpha: float) -> None:
        super().__init__()
        self.axes: Tensor
        self.register_buffer("axes", torch.from_numpy(axes.astype(np.float32)))
        self.centres = nn.Parameter(torch.from_numpy(centres.astype(np.float32)))
        self.alpha = alpha

    def forward(self, points: Tensor) -> Tensor:
        return soft_assignment(points @ self.axes, self.centres, self.alpha)

    def loss(self, target: Tensor, points: Tensor) -> Tensor:
        return clustering_loss(target, self(points)) / len(points)


@dataclass(frozen=True)
class Model:
    """It rests on the CPU, so that it can be pickled and used on any machine."""

    network: Autoencoder
    layer: ClusteringLayer
    emphasis: Emphasis
    losses: list[float]

    @classmethod
    def fit(cls, signals: ScaledSignals, settings: Settings, seed: int) -> Self:
        settings = replace(settings, device=_device(settings.device))
        with repeatable():
            trainer = pretrain(signals, settings, np.random.default_rng(seed))
            layer = first_layer(trainer)
            if len(layer.centres) > 1:
                _tune(trainer, layer)
        return cls(trainer.network.cpu(), layer.cpu(), trainer.signals.emphasis, trainer.losses)

    def number_by_size(self, signals: ScaledSignals) -> Ints:
        """Put the centres in order of their rows, drop those with none, and give the clusters."""
        while True:
            clusters = self.vote(signals)
            sizes = np.bincount(clusters, minlength=len(self.layer.centres))
            order = np.argsort(-sizes, kind="stable")
            self.layer.centres.data = self.layer.centres.data[order[: np.count_nonzero(sizes)]]
            if sizes.all():
                return np.argsort(order)[clusters]

    def vote(self, signals: ScaledSignals) -> Ints:
        """Each position's cluster. A window has one vote, and its q breaks ties."""
        stage("Labelling the windows")
        width = self.network.width
        windows = Windows.sliding(signals.segments, width, self.network.settings.stride_of(width))
        with repeatable(), torch.no_grad():
            points = embed_all(self.network, replace(signals, emphasis=self.emphasis), windows)
            q = self.layer(points).numpy()
        return windows.vote((q == q.max(1, keepdims=True)) + q / (width + 1))


@contextmanager
def repeatable() -> Iterator[None]:
    """Set what the result depends on, and put the user's settings back afterwards.

    Sums differ with the number of threads, and so small a network gains little from more.
    """
    cudnn = torch.backends.cudnn
    before = torch.get_num_threads(), cudnn.deterministic, cudnn.benchmark
    torch.set_num_threads(1)
    cudnn.deterministic, cudnn.benchmark = True, False
    try:
        with torch.inference_mode(False), torch.enable_grad(), torch.autocast("cpu", enabled=False):
            yield
    finally:
        torch.set_num_threads(before[0])
        cudnn.deterministic, cudnn.benchmark = before[1:]


def first_layer(trainer: Trainer) -> ClusteringLayer:
    """Centres from k-means."""
    settings, (axes, near) = trainer.settings, labelled(trainer)
    if settings.n_clusters is None:
        centres = choose_grouping(near, trainer.rng).centres
    else:
        centres = best_centres(near.points, settings.n_clusters, _STARTS, trainer.rng)
    return ClusteringLayer(axes, centres, settings.alpha).to(settings.device)


def _tune(trainer: Trainer, layer: ClusteringLayer) -> None:
    """Train the network and the centres together towards p, which each round works out anew."""
    trainer.optimiser.param_groups[0]["lr"] *= _TUNING_RATE
    trainer.optimiser.add_param_group({"params": [layer.centres]})
    windows, before = trainer.draw(_STEPS_A_ROUND * trainer.batch), None
    for turn in range(_TUNING_ROUNDS):
        stage(f"Tuning DTC's clusters: round {turn + 1} of at most {_TUNING_ROUNDS}")
        with torch.no_grad():
            q = layer(embed_all(trainer.network, trainer.signals, windows))
        if before is not None and (q.argmax(1) != before).float().mean() < _SETTLED:
            return
        p, before = target_distribution(q), q.argmax(1)
        batches = trainer.batches(trainer.rng.permutation(len(windows)))
        trainer.record([trainer.step(windows[b], partial(layer.loss, p[b])) for b in batches])


def _device(name: str | None) -> str:
    if name is None:
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).item()
    except Exception as error:  # each kind of device fails in its own way
        raise LumpsplitError(
            f"PyTorch can't use the device {name!r}: {str(error).splitlines()[0].rstrip('.')}. "
            "Leave it out, and DTC takes a GPU if there is one."
        ) from error
    return name
