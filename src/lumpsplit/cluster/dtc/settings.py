"""What a fit of DTC is told. Nothing here needs PyTorch."""

from dataclasses import dataclass
from numbers import Integral, Real

from lumpsplit.cluster.parameters import check_number
from lumpsplit.errors import LumpsplitError

_STEPS_A_WINDOW = 6
_CHOSEN_IF_NONE = ("n_clusters", "window", "stride", "pool_size", "epochs")


@dataclass(frozen=True)
class Settings:
    """`DTC` documents each, and holds the defaults."""

    n_clusters: int | None
    window: int | None
    stride: int | None
    filters: int
    kernel_size: int
    pool_size: int | None
    units: tuple[int, int]
    dropout: float
    recurrent_dropout: float
    neighbours: bool
    epochs: int | None
    batch_size: int
    learning_rate: float
    alpha: float
    device: str | None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is None and name not in (*_CHOSEN_IF_NONE, "device"):
                raise LumpsplitError(f"{name} can't be None. Leave it out for its default.")
        for name in (*_CHOSEN_IF_NONE, "filters", "kernel_size"):
            check_number(getattr(self, name), name, Integral, 1)
        check_number(self.batch_size, "batch_size", Integral, 4)
        for name in ("dropout", "recurrent_dropout"):
            check_number(getattr(self, name), name, Real, 0, 0.99)
        check_number(self.learning_rate, "learning_rate", Real, 1e-9, 1)
        check_number(self.alpha, "alpha", Real, 0.01, 10)
        if not isinstance(self.units, tuple | list) or len(self.units) != 2 or None in self.units:
            raise LumpsplitError(f"units must be the sizes of two LSTMs, not {self.units!r}.")
        for size in self.units:
            check_number(size, "units", Integral, 1)
        for name in ("stride", "pool_size"):
            if getattr(self, name) and getattr(self, name) > (self.window or 0):
                raise LumpsplitError(
                    f"{name}={getattr(self, name)} needs a window at least as long, "
                    f"not window={self.window}."
                )

    def stride_of(self, width: int) -> int:
        return self.stride or max(width // _STEPS_A_WINDOW, 1)

    def pool_of(self, width: int) -> int:
        return self.pool_size or max(width // _STEPS_A_WINDOW, 1)
