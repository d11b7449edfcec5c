"""python -m benchmarks.dtc [quality] [speed]"""

from collections.abc import Callable, Iterator
from itertools import chain, repeat

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

import lumpsplit as ls
from benchmarks.measuring import print_table, run_suites, timed
from benchmarks.regimes import DYNAMICS, KINDS, regimes
from lumpsplit.cluster.dtc.model import Model, first_layer
from lumpsplit.cluster.dtc.network import Autoencoder
from lumpsplit.cluster.dtc.pretraining import start
from lumpsplit.cluster.dtc.signals import ScaledSignals
from lumpsplit.cluster.dtc.training import neighbour_loss
from lumpsplit.features.timeseries.windows import Windows

WIDTH, COUNT, ROUND, MOST_STEPS, GOOD_ENOUGH = 48, 4, 10, 400, 0.9
SETTINGS = ls.DTC(COUNT, device="cpu").settings()
Loop = Iterator[Callable[[], np.ndarray]]  # before training and after each round, how to label


def quality(seeds: range) -> None:
    """Each kind with 2 to 5 regimes and three distracting channels."""
    rows = []
    for kind in KINDS:
        runs = []
        for seed in seeds:
            count = 2 + seed % 4
            frame, truth = regimes(kind, count, seed, distractors=3)
            models = ls.DTC(count), ls.DTC(), ls.DTC.as_published(count)
            scores = [adjusted_rand_score(truth, model.fit_predict(frame)) for model in models]
            runs.append([*scores, models[1].n_clusters_ == count])
        given, chosen, published, right = np.transpose(runs)
        figures = (f"{each.mean():.2f} ({each.min():.2f})" for each in (given, chosen, published))
        rows.append((kind, *figures, f"{right.sum():.0f} of {len(runs)}"))
    print_table(["Regimes", "k given", "k chosen", "As published, k given", "Right k"], rows)


def speed(seeds: range) -> None:
    """One network, loss and batch size, trained until its clusters are good enough."""
    torch.set_num_threads(1)
    races: dict[str, list] = {}
    for kind in DYNAMICS[:1] + DYNAMICS:  # the first is run twice, since it pays for imports
        runs = races[kind] = []
        for seed in seeds:
            frame, truth = regimes(kind, COUNT, seed, distractors=3)
            values = frame.drop("time").to_numpy(order="c").astype(np.float32)
            signals = ScaledSignals(values, np.zeros(len(values), int))
            runs.append([_race(loop(signals, seed), truth) for loop in (our_loop, plain_loop)])
    rows = []
    for kind, runs in (*races.items(), ("all", list(chain(*races.values())))):
        steps, seconds, stepping, scores = np.transpose(runs, (2, 1, 0))
        ratios = (each[1].sum() / each[0].sum() for each in (seconds, stepping / steps))
        pairs = "{:.0f}, {:.0f}".format(*steps.mean(1)), "{:.2f}, {:.2f}".format(*scores.mean(1))
        rows.append((kind, *(f"{ratio:.1f}" for ratio in ratios), *pairs))
    header = ["Speed-up", "Of one step", "Steps (DTC, plain)", "ARI (DTC, plain)"]
    print_table(["Regimes", *header], rows)


def _race(loop: Loop, truth: np.ndarray) -> tuple[int, float, float, float]:
    """The steps, all seconds, those of the steps, and the ARI. Only the last clustering counts."""
    _, preparing = timed(next, loop)
    steps, stepping, score = 0, 0.0, 0.0
    while steps < MOST_STEPS and score < GOOD_ENOUGH:
        finish, seconds = timed(next, loop)
        labels, clustering = timed(finish)
        steps, stepping, score = (
            steps + ROUND,
            stepping + seconds,
            adjusted_rand_score(truth, labels),
        )
    return steps, preparing + stepping + clustering, stepping, score


def our_loop(signals: ScaledSignals, seed: int) -> Loop:
    trainer = start(signals, WIDTH, SETTINGS, np.random.default_rng(seed))
    emphasis = trainer.signals.emphasis
    while True:
        yield lambda: Model(trainer.network, first_layer(trainer), emphasis, []).vote(signals)
        trainer.train(ROUND)


class Pairs(Dataset):
    """Each window and a neighbour; in every other one, each channel has a shift of its own."""

    def __init__(self, values: np.ndarray, rng: np.random.Generator) -> None:
        self.windows, self.rng = torch.from_numpy(values).unfold(0, WIDTH, 1), rng

    def __len__(self) -> int:
        return len(self.windows) - 2 * WIDTH

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor]:
        if index % 2:
            return self.windows[index], self.windows[
                index + int(self.rng.integers(WIDTH, 2 * WIDTH))
            ]
        channels = self.windows.shape[1]
        positions = index + self.rng.integers(WIDTH, 2 * WIDTH, channels)
        return self.windows[index], self.windows[positions, range(channels)]


def plain_forward(network: nn.Module, batch: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The layers called one after another, on windows by channels by steps."""
    kernel = network.settings.kernel_size
    before = (kernel - 1) // 2
    found = functional.leaky_relu(network.convolution(functional.pad(batch, (before, kernel // 2))))
    steps = functional.max_pool1d(found, network.pool, ceil_mode=True).permute(2, 0, 1)
    latent = network.second(network.first(steps)[0])[0].permute(1, 2, 0)
    rebuilt = network.deconvolution(functional.interpolate(latent, scale_factor=network.pool))
    return latent, rebuilt[:, :, before : before + batch.shape[2]]


def plain_loop(signals: ScaledSignals, seed: int) -> Loop:
    """A DataLoader and Adam, then k-means on each window's mean latent step."""
    rng, order = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    network = Autoencoder(signals.values.shape[1], WIDTH, SETTINGS, rng)
    pairs = Pairs(signals.values, rng)
    loader = DataLoader(pairs, SETTINGS.batch_size // 2, True, drop_last=True, generator=order)
    optimiser = torch.optim.Adam(network.parameters(), SETTINGS.learning_rate)
    windows = Windows.sliding(signals.segments, WIDTH, SETTINGS.stride_of(WIDTH))

    def finish() -> np.ndarray:
        with torch.no_grad():
            points = plain_forward(network, pairs.windows[windows.starts])[0].mean(2)
        clusters = KMeans(COUNT, n_init=10, random_state=seed).fit_predict(points.numpy())
        return windows.vote(np.eye(COUNT)[clusters])

    for step, halves in enumerate(chain.from_iterable(repeat(loader))):
        if step % ROUND == 0:
            yield finish
        batch = torch.cat(halves)
        latent, rebuilt = plain_forward(network, batch)
        loss = functional.mse_loss(rebuilt, batch) + neighbour_loss(latent.mean(2))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()


if __name__ == "__main__":
    run_suites([quality, speed], __doc__, first_seed=500, runs=4)
