"""Train the autoencoder, alone and then with the clustering layer."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lumpsplit.cluster.dtc.network import Autoencoder
from lumpsplit.cluster.dtc.settings import Settings
from lumpsplit.cluster.dtc.signals import ScaledSignals
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.timeseries.windows import Windows

_TEMPERATURE = 0.5
_CELLS_AT_ONCE = 200_000


def neighbour_loss(points: Tensor) -> Tensor:
    """How badly each point of one half picks out its partner in the other half (InfoNCE)."""
    these, those = functional.normalize(points - points.mean(0), dim=1).chunk(2)
    likeness = these @ those.T / _TEMPERATURE
    return -(likeness.log_softmax(0) + likeness.log_softmax(1)).diagonal().mean() / 2


def as_points(latent: Tensor, settings: Settings) -> Tensor:
    """Each step of a latent sequence holds the signal's phase; their mean holds its manner."""
    return latent.mean(1) if settings.neighbours else latent.flatten(1)


def embed(network: Autoencoder, windows: Floats) -> Tensor:
    """Each window as a point."""
    network.eval()
    with torch.no_grad():
        latent = network.encode(torch.from_numpy(windows).to(network.taps))
        return as_points(latent, network.settings)


def embed_all(network: Autoencoder, signals: ScaledSignals, windows: Windows) -> Tensor:
    size = 1 + _CELLS_AT_ONCE // (windows.width * max(signals.values.shape[1], 8))
    parts = (windows[start : start + size] for start in range(0, len(windows), size))
    return torch.cat([embed(network, signals.cut(part)) for part in parts])


class Trainer:
    """A network for windows of one width, and its optimiser."""

    def __init__(
        self, signals: ScaledSignals, windows: Windows, settings: Settings, rng: np.random.Generator
    ) -> None:
        self.signals, self.windows, self.settings, self.rng = signals, windows, settings, rng
        channels = signals.values.shape[1]
        self.network = Autoencoder(channels, windows.width, settings, rng).to(settings.device)
        self.optimiser = torch.optim.Adam(
            self.network.parameters(), settings.learning_rate, fused=True
        )
        self.losses: list[float] = []
        # Neighbours make up half of a batch.
        self.batch = min(settings.batch_size // (2 if settings.neighbours else 1), len(windows))

    def draw(self, count: int) -> Windows:
        """Windows at random, moved off their grid so that there are more to learn from."""
        chosen = self.windows[self.rng.integers(len(self.windows), size=count)]
        reach = self.windows.width // 2
        return chosen.moved(self.rng.integers(-reach, reach + 1, count))

    def train(self, steps: int) -> float:
        """The mean loss of so many steps."""
        return self.record([self.step(self.draw(self.batch)) for _ in range(steps)])

    def train_epoch(self) -> float:
        order = self.rng.permutation(len(self.windows))
        return self.record([self.step(self.windows[batch]) for batch in self.batches(order)])

    def batches(self, order: Ints) -> list[Ints]:
        return np.array_split(order, -(-len(order) // self.batch))

    def step(self, windows: Windows, further: Callable[[Tensor], Tensor] | None = None) -> Tensor:
        """One step of Adam. `further` adds a loss of the windows' points."""
        signals = self.signals
        values = (
            signals.paired(windows, self.rng) if self.settings.neighbours else signals.cut(windows)
        )
        batch = torch.from_numpy(values).to(self.network.taps)
        if not self.network.training:
            self.network.train()
        latent = self.network.encode(batch)
        points = as_points(latent, self.settings)
        loss = functional.mse_loss(self.network.decode(latent), batch)
        if self.settings.neighbours:
            loss = loss + neighbour_loss(points)
        if further:
            loss = loss + further(points[: len(windows)])
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        return loss.detach()

    def record(self, losses: list[Tensor]) -> float:
        """Read only now and then, since reading a loss makes a GPU wait."""
        self.losses.append(torch.stack(losses).mean().item())
        if not np.isfinite(self.losses[-1]):
            raise LumpsplitError("DTC's training diverged. Lower its learning_rate.")
        return self.losses[-1]
