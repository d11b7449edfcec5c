"""Regimes of slow waves, as a walking or a swaying makes them, on a time scale of their own.

The log is cut into stays in which one Gaussian fits the signals and their rates of change, and
like stays are joined, as speakers are in a recording (Chen and Gopalakrishnan 1998).
"""

import numpy as np

from lumpsplit.cluster.states.stays import lasting_path
from lumpsplit.features.arrays import Floats, Ints, renumbered
from lumpsplit.features.numerics import principal_components
from lumpsplit.features.scaling import z_scores
from lumpsplit.features.timeseries.runs import excerpt, median_run, run_ages, run_lengths

_STEPS_AN_OCTAVE = 3
_QUICKEST = 6  # rows a swing. The search by window features covers quicker waves.
_FEWEST_SWINGS = 30
_PEAK = 0.7
_LEAST_SWING, _MOST_NOISE = 0.1, 0.2  # of the variance
_MOST_AXES = 6
_RIDGE = 0.1  # of a feature's variance, so that a quiet signal's small moves count for little
_STAY = 8  # blocks of half a swing: the shortest stay is a period and a half
_LONGEST, _FULL_WEIGHT = 6 * _STAY, 4 * _STAY
_MOST_BLOCKS = 1_600
_SURROGATES = 4
_BEYOND_CHANCE = 1.5
_FARTHEST = 5  # standard deviations; or one spike would make a stay


def swing_lags(values: Floats, segments: Ints) -> Floats:
    """For each signal of `values` (rows, signals), the rows that a swing takes; NaN if no wave.

    The variogram over the lag is flat for steps and random walks, and falls for noise. For a wave
    it rises to a peak, at 0.37 of the period for a sine, and falls again.
    """
    longest, side = min(len(values) / _FEWEST_SWINGS, 4_000), 2 * _STEPS_AN_OCTAVE
    if longest < _QUICKEST:
        return np.full(values.shape[1], np.nan)
    lags = np.rint(2 ** np.arange(0, np.log2(longest) + 2, 1 / _STEPS_AN_OCTAVE)).astype(int)
    starts = np.random.default_rng(0).integers(len(values), size=3_000)
    firsts, halves = values[starts], np.full((len(lags), values.shape[1]), np.nan)
    for step, lag in enumerate(lags):
        ends = np.minimum(starts + lag, len(values) - 1)
        unbroken = (segments[starts] == segments[ends]) & (ends == starts + lag)
        if unbroken.mean() > 0.25:
            halves[step] = np.mean((values[ends] - firsts)[unbroken] ** 2, axis=0) / 2
    rates = (halves - halves[0]) / np.maximum(lags - 1, 1)[:, None]  # less the noise
    middle, lags = rates[side:-side], lags[side:-side]
    peaks = np.maximum(rates[: -2 * side], rates[2 * side :]) < _PEAK * middle
    peaks &= middle * lags[:, None] > _LEAST_SWING * firsts.var(0)
    peaks &= halves[0] < _MOST_NOISE * firsts.var(0)
    found = lags[np.where(peaks, middle, 0).argmax(0)]
    return np.where(peaks.any(0) & (found >= _QUICKEST), found, np.nan)


def shortest_rows(swing: int) -> int:
    """The shortest stay that a wave with such a swing can show."""
    return _STAY * (swing // 2)


def wave_regimes(values: Floats, segments: Ints, swing: int, count: int | None = None) -> Ints:
    """Each row's regime, for `values` (rows, signals) in order of time; if it can, `count` or more.

    Chance is measured on surrogates, which have the log's spectra but never change their ways.
    """
    block, one = swing // 2, np.zeros(len(values), np.intp)
    if median_run(segments) < shortest_rows(swing) or len(values) < 4 * shortest_rows(swing):
        return one
    features = _features(values, segments, swing // 5)
    rows = excerpt(np.arange(len(values)), _MOST_BLOCKS * block)
    fitted, skipped = features[rows], (rows - np.arange(len(rows)))[block - 1 :: block]
    moments, rng = _moments(fitted, block), np.random.default_rng(0)
    by_chance = [_gains(_moments(_surrogate(fitted, rng), block)) for _ in range(_SURROGATES)]
    # Two tones seem to change their ways wherever the excerpt leaves rows out.
    gains = _gains(moments)[skipped[: 1 - 2 * _STAY] == skipped[2 * _STAY - 1 :]]
    if _prominence(gains) < _BEYOND_CHANCE * _prominence(np.array(by_chance)):
        return one
    penalty = float(np.quantile(by_chance, 0.9))
    stays = np.add.reduceat(moments, _stay_starts(moments, penalty))
    if count and len(stays) < count:
        stays = np.add.reduceat(moments, _stay_starts(moments, penalty := penalty / 4))
    scores = [_log_likelihoods(features, each) / block for each in _joined(stays, penalty, count)]
    elapsed = np.arange(len(values) + 1.0)
    path = lasting_path(np.transpose(scores), elapsed, segments, shortest_rows(swing), penalty / 2)
    return renumbered(path)


def _features(values: Floats, segments: Ints, reach: int) -> Floats:
    """Standard levels, and changes over `reach` rows on each side (rows, 2 * axes)."""
    values = z_scores(values)
    if values.shape[1] > _MOST_AXES:
        values = principal_components(values, _MOST_AXES)[0]
    rows, ages, lengths = np.arange(len(values)), run_ages(segments), run_lengths(segments)
    ahead = np.minimum(np.repeat(lengths, lengths) - 1 - ages, reach)
    changes = values[rows + ahead] - values[rows - np.minimum(ages, reach)]
    return np.clip(z_scores(np.hstack([values, changes])), -_FARTHEST, _FARTHEST)


def _surrogate(features: Floats, rng: np.random.Generator) -> Floats:
    """With random phases, the same in every column (Prichard and Theiler 1994)."""
    spectra = np.fft.rfft(features, axis=0)
    turns = np.exp(2j * np.pi * rng.random((len(spectra), 1)))
    return np.fft.irfft(spectra * turns, len(features), axis=0)


def _moments(features: Floats, block: int) -> Floats:
    """Each block's mean products of 1 and the features (blocks, features + 1, features + 1)."""
    padded = np.pad(features[: len(features) // block * block], [(0, 0), (1, 0)], constant_values=1)
    blocks = padded.reshape(-1, block, padded.shape[1])
    return blocks.transpose(0, 2, 1) @ blocks / block


def _gaussians(moments: Floats) -> tuple[Floats, Floats]:
    """The means and covariances of sums of blocks' moments."""
    scaled = moments / moments[..., :1, :1]
    means = scaled[..., 0, 1:]
    covariances = scaled[..., 1:, 1:] - means[..., None] * means[..., None, :]
    return means, covariances + _RIDGE * np.eye(means.shape[-1])


def _costs(moments: Floats) -> Floats:
    """Minus the log-likelihood of each sum of blocks in its own Gaussian, up to a constant."""
    return moments[..., 0, 0] / 2 * np.linalg.slogdet(_gaussians(moments)[1])[1]


def _window_costs(moments: Floats, length: int) -> Floats:
    totals = np.cumsum(np.concatenate([0 * moments[:1], moments]), axis=0)
    return _costs(totals[length:] - totals[:-length])


def _gains(moments: Floats) -> Floats:
    """What a cut between two shortest stays gains, at each block that has room for them."""
    halves = _window_costs(moments, _STAY)
    return _window_costs(moments, 2 * _STAY) - halves[_STAY:] - halves[:-_STAY]


def _prominence(gains: Floats) -> float:
    """Regimes are steady within and change at once, where a wave's own swell is everywhere."""
    return float((1 + gains.max()) / (1 + np.quantile(gains, 0.25)))


def _stay_starts(moments: Floats, penalty: float) -> Ints:
    """The first block of each stay, by optimal partitioning (Jackson et al. 2005)."""
    lengths = np.arange(_STAY, min(_LONGEST, len(moments)) + 1)
    costs = np.full((len(moments) + 1, len(lengths)), np.inf)
    for column, length in enumerate(lengths.tolist()):
        costs[length:, column] = _window_costs(moments, length) + penalty
    best, began = np.append(0, np.full(len(moments), np.inf)), np.zeros(len(costs), int)
    for end in range(_STAY, len(costs)):
        totals = best[np.maximum(end - lengths, 0)] + costs[end]
        best[end], began[end] = totals.min(), end - lengths[totals.argmin()]
    starts = [began[-1]]
    while starts[-1]:
        starts.append(began[starts[-1]])
    return np.array(starts[::-1])


def _joined(stays: Floats, penalty: float, count: int | None) -> Floats:
    """Join the likest, until only `count` are left or a cut between any two would pay."""

    def losses(one: int) -> Floats:
        # With enough rows any two stays differ, so none weighs more than a few short ones.
        capped = stays * np.minimum(1, _FULL_WEIGHT / stays[:, :1, :1])
        own = _costs(capped)
        found = _costs(capped + capped[one]) - own - own[one]
        return np.where(left & (np.arange(len(stays)) != one), found, np.inf)

    stays, left = stays.copy(), np.ones(len(stays), bool)
    table = np.array([losses(one) for one in range(len(stays))])
    while left.sum() > (count or 1) and table.min() < penalty:
        kept, joined = divmod(int(table.argmin()), len(table))
        stays[kept] += stays[joined]
        left[joined], table[joined], table[:, joined] = False, np.inf, np.inf
        table[kept] = table[:, kept] = losses(kept)
    return stays[left]


def _log_likelihoods(features: Floats, moments: Floats) -> Floats:
    """Of each row, with noise as large as the ridge, up to a constant."""
    mean, covariance = _gaussians(moments)
    inverse, offsets = np.linalg.inv(covariance), features - mean
    squares = np.einsum("rf,rf->r", offsets @ inverse, offsets) + _RIDGE * np.trace(inverse)
    return -(squares + np.linalg.slogdet(covariance)[1]) / 2
