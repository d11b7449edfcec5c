"""The temporal autoencoder: convolution, pooling and two bidirectional LSTMs, then the way back.

All its randomness comes from a NumPy generator, so PyTorch's own is neither read nor moved.
"""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from lumpsplit.cluster.dtc.settings import Settings


class Autoencoder(nn.Module):
    """Takes and gives windows by steps by channels."""

    def __init__(
        self, channels: int, width: int, settings: Settings, rng: np.random.Generator
    ) -> None:
        super().__init__()
        self.settings, self.width, self.rng = settings, width, rng
        self.pool = settings.pool_of(width)
        filters, kernel, (first, second) = settings.filters, settings.kernel_size, settings.units
        with torch.device("meta"):
            self.convolution = nn.Conv1d(channels, filters, kernel)
            self.first = nn.LSTM(filters, first, bidirectional=True)
            self.second = nn.LSTM(2 * first, second, bidirectional=True)
            self.deconvolution = nn.ConvTranspose1d(2 * second, channels, kernel)
        for layer, inputs in (
            (self.convolution, channels * kernel),
            (self.first, first),
            (self.second, second),
            (self.deconvolution, 2 * second * kernel),
        ):
            for name, weights in list(layer.named_parameters()):
                drawn = rng.uniform(-1, 1, weights.shape) / np.sqrt(inputs)
                setattr(layer, name, nn.Parameter(torch.from_numpy(drawn.astype(np.float32))))
        self.taps: Tensor
        self.register_buffer("taps", torch.from_numpy(_taps(self.pool, kernel)))

    def encode(self, windows: Tensor) -> Tensor:
        """The latent sequences, as windows by pooled steps by twice the second LSTM's units."""
        kernel = self.settings.kernel_size
        padded = functional.pad(windows, (0, 0, (kernel - 1) // 2, kernel // 2))
        # As images one row high with their channels last, these two layers run four times as fast.
        images = padded[:, None].permute(0, 3, 1, 2)
        found = functional.conv2d(
            images, self.convolution.weight[:, :, None], self.convolution.bias
        )
        pooled = functional.max_pool2d(found, (1, self.pool), ceil_mode=True)
        # The activation never falls, so it may follow the pooling, where there is less to do.
        steps = functional.leaky_relu(pooled[:, :, 0]).permute(2, 0, 1)
        return self._recur(self.second, self._recur(self.first, steps)).transpose(0, 1)

    def decode(self, latent: Tensor) -> Tensor:
        """Upsampling and deconvolution in one product, which never repeats a latent step."""
        count, _, units = latent.shape
        reach = len(self.taps) // 2
        weights = torch.einsum("spk,uck->supc", self.taps, self.deconvolution.weight)
        padded = functional.pad(latent, (0, 0, reach, reach)).flatten(1)
        around = padded.unfold(1, len(self.taps) * units, units)
        rows = (around @ weights.flatten(2).flatten(0, 1)).view(count, -1, weights.shape[3])
        return rows[:, : self.width] + cast(Tensor, self.deconvolution.bias)

    def _recur(self, lstm: nn.LSTM, steps: Tensor) -> Tensor:
        dropout, recurrent = self.settings.dropout, self.settings.recurrent_dropout
        if self.training and dropout:
            steps = steps * self._mask(steps.shape[1:], dropout)
        if not (self.training and recurrent):
            return lstm(steps)[0]
        # PyTorch has no recurrent dropout. To drop a unit's outgoing weights is to drop the unit.
        thinned = {
            name: weights * self._mask(weights.shape[1:], recurrent)
            for name, weights in lstm.named_parameters()
            if name.startswith("weight_hh")
        }
        return functional_call(lstm, thinned, steps)[0]

    def _mask(self, shape: torch.Size, rate: float) -> Tensor:
        return torch.from_numpy((self.rng.random(shape) >= rate) / (1 - rate)).to(self.taps)


def _taps(pool: int, kernel: int) -> np.ndarray:
    """Whether each nearby latent step reaches each row of a pool through each kernel weight."""
    steps = (np.arange(pool)[:, None] + (kernel - 1) // 2 - np.arange(kernel)) // pool
    reach = np.abs(steps).max()
    return (steps == np.arange(-reach, reach + 1)[:, None, None]).astype(np.float32)
