"""Sets of rows as Python integers, whose `&`, `|` and `bit_count` work on a word at a time."""

import numpy as np

from lumpsplit.features.arrays import Mask


def pack(mask: Mask) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def unpack(rows: int, n_rows: int) -> Mask:
    octets = np.frombuffer(rows.to_bytes((n_rows + 7) // 8, "little"), np.uint8)
    return np.unpackbits(octets, count=n_rows, bitorder="little").view(np.bool_)
