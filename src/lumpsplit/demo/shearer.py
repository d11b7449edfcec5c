"""One shift of a simulated coal shearer, after the case in section 4 of the KnAC paper.

The machine has four true states, each of which lasts some minutes at a time. It turns round at
the ends of the face, and behaves the same in both directions.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from lumpsplit.features.arrays import Floats, Ints

_SECONDS_A_ROW = 5
_ROWS = 8 * 3600 // _SECONDS_A_ROW
_FACE_METRES = 250
_FIRST_SHIFT = datetime(2024, 3, 4, 6)


class _State(NamedTuple):
    name: str
    minutes: float  # a typical episode
    speed: float  # m/min
    drum_current: float  # A
    haulage_current: float  # A
    vibration: float  # mm/s


_STATES = (
    _State("stopped", 2.5, 0.0, 45, 6, 0.8),
    _State("moving", 3.0, 14.0, 47, 38, 2.2),
    _State("slow cutting", 3.5, 4.0, 150, 52, 5.6),
    _State("fast cutting", 3.5, 9.5, 185, 74, 6.8),
)


class SimulatedShift(NamedTuple):
    readings: pl.DataFrame
    truth: pl.Series  # what the machine was really doing, which no sensor reports


def simulate_shift(seed: int = 0) -> SimulatedShift:
    """Eight hours of readings, one every five seconds. Each seed is another day's shift."""
    rng = np.random.default_rng(seed)
    states = _episodes(rng)
    usual = pl.DataFrame(_STATES, orient="row")[states]
    cutting = usual["name"].str.ends_with("cutting").to_numpy()
    # Harder coal loads the drums, shakes the machine and slows it a little.
    hardness = _wander(rng, minutes=2) * cutting

    def reading(name: str, hardness_effect: float, spread: float, sensor_noise: float) -> Floats:
        factor = 1 + hardness_effect * hardness + spread * _wander(rng, minutes=0.2)
        settled = _lagged(usual[name].to_numpy() * factor, memory=0.12)
        return np.abs(settled + rng.normal(0, sensor_noise, _ROWS))

    speed = reading("speed", -0.04, 0.09, 0.15)
    travelled = rng.uniform(0, 2 * _FACE_METRES) + np.cumsum(speed) * _SECONDS_A_ROW / 60
    round_trip = travelled % (2 * _FACE_METRES)
    start = _FIRST_SHIFT + timedelta(days=seed % 10_000)
    readings = {
        "timestamp": [start + timedelta(seconds=row * _SECONDS_A_ROW) for row in range(_ROWS)],
        "position": (_FACE_METRES - np.abs(round_trip - _FACE_METRES)).round(1),
        "direction": np.where(round_trip < _FACE_METRES, "right", "left"),
        "speed": speed.round(2),
        "drum_current": reading("drum_current", 0.08, 0.04, 2.0).round(1),
        "haulage_current": reading("haulage_current", 0.04, 0.07, 1.2).round(1),
        "vibration": reading("vibration", 0.08, 0.10, 0.12).round(2),
        "oil_temperature": (58 + 3 * _wander(rng, minutes=20) + rng.normal(0, 0.3, _ROWS)).round(1),
        "sprays_on": cutting,
    }
    return SimulatedShift(pl.DataFrame(readings), usual["name"].alias("state"))


def _episodes(rng: np.random.Generator) -> Ints:
    """Each row's state. An episode is followed by any other state."""
    states: list[int] = []
    state = 0
    while len(states) < _ROWS:
        minutes = _STATES[state].minutes * rng.lognormal(0, 0.4)
        states += [state] * round(minutes * 60 / _SECONDS_A_ROW)
        state = (state + int(rng.integers(1, len(_STATES)))) % len(_STATES)
    return np.array(states[:_ROWS])


def _wander(rng: np.random.Generator, minutes: float) -> Floats:
    """Noise with a spread of 1 that forgets its past in about this many minutes."""
    memory = np.exp(-_SECONDS_A_ROW / (60 * minutes))
    return _lagged(rng.normal(size=_ROWS), memory) * np.sqrt((1 + memory) / (1 - memory))


def _lagged(targets: Floats, memory: float) -> Floats:
    """A quantity that keeps this share of its distance from the target at each step."""
    values, value = np.empty(len(targets)), 0.0
    for row, target in enumerate(targets.tolist()):
        values[row] = value = target + memory * (value - target)
    return values
