"""One word is a switch like any other: a gap in texts needs words that go together."""

import numpy as np
import polars as pl

from lumpsplit.features.arrays import Mask
from lumpsplit.features.words import count_words

_WORDS_TRIED = 6


def words_go_together(texts: pl.Series, upper: Mask) -> bool:
    """Whether any two of the words that mark these sides follow each other beyond chance."""
    present = count_words(texts)[0].sign()
    contrast = present.T @ np.where(upper, 1 / upper.sum(), -1 / (~upper).sum())
    marks = present[:, np.argsort(-np.abs(contrast))[:_WORDS_TRIED]].toarray()
    marks = marks[:, marks.std(0) > 0]
    if marks.shape[1] < 2:
        return False
    return bool(np.abs(np.triu(np.corrcoef(marks.T), 1)).max() > 0.2 + 2.5 / np.sqrt(len(upper)))
