"""Made-up tables whose groups are known."""

import numpy as np
import polars as pl


def blobs(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """2 to 15 bells in 2 to 50 dimensions, up to 6 times apart in size and 4 in spread.

    No two centres are nearer than 3.5 times the sum of their spreads.
    """
    rng = np.random.default_rng(seed)
    count, width = rng.integers(2, 16), rng.choice([2, 2, 3, 5, 10, 20, 50])
    rows, spreads = rng.choice([600, 2_000, 5_000]), rng.uniform(0.4, 1.6, count)
    centres, reach = np.empty((0, width)), 6 / np.sqrt(width)
    while len(centres) < count:
        centre, reach = rng.uniform(-reach, reach, width), 1.01 * reach
        room = 3.5 * (spreads[len(centres)] + spreads[: len(centres)])
        if (np.linalg.norm(centres - centre, axis=1) > room).all():
            centres = np.vstack([centres, centre])
    sizes = rng.uniform(1, 6, count)
    truth = rng.choice(count, rows, p=sizes / sizes.sum())
    return centres[truth] + rng.normal(size=(rows, width)) * spreads[truth, None], truth


def machine_log(
    seed: int, apart: float = 8, memory: float = 0.5, rows: int = 4_000
) -> tuple[pl.DataFrame, np.ndarray]:
    """Four states, `apart` spreads from one another, that last 20 to 150 rows at a time.

    Five sensors show them, with noise that keeps `memory` of itself, and two only wander.
    """
    rng = np.random.default_rng(seed)
    truth = np.repeat(rng.integers(4, size=rows), rng.integers(20, 150, rows))[:rows]
    noise = rng.normal(size=(rows, 5))
    for row in range(1, rows):
        noise[row] = memory * noise[row - 1] + np.sqrt(1 - memory**2) * noise[row]
    centres = np.linalg.qr(rng.normal(size=(5, 5)))[0][:4] * apart / np.sqrt(2)
    values = np.hstack([centres[truth] + noise, rng.normal(size=(rows, 2)).cumsum(0)])
    return pl.DataFrame(values, list("abcdefg")).with_row_index("time"), truth


def with_episode(frame: pl.DataFrame, column: str, seed: int) -> tuple[pl.DataFrame, np.ndarray]:
    """For 0.5% of the rows, one after another, a sensor reads three spreads above its range."""
    rng, values = np.random.default_rng(seed), frame[column].to_numpy().astype(float)
    length = frame.height // 200
    planted = np.zeros(frame.height, bool)
    planted[(start := rng.integers(frame.height - length)) : start + length] = True
    values[planted] = values.max() + values.std() * rng.normal(3, 0.2, length)
    return frame.with_columns(pl.Series(column, values)), planted
