from types import SimpleNamespace

import numpy as np
import polars as pl

import lumpsplit as ls
from lumpsplit.cluster.states.summary import StateLog
from lumpsplit.data.kinds import choose_columns


def test_an_estimator_with_a_log_of_states_is_drawn_as_a_timeline():
    """This is how a fitted DTC is known, which would need PyTorch to make."""
    states = np.arange(200) // 50 % 2
    frame = pl.DataFrame({"speed": 7 * states + np.sin(np.arange(200))})
    log = StateLog(frame, choose_columns(frame).kinds, states, ["calm", "rough"], None, None)
    drawn = ls.plot(SimpleNamespace(log_=log)).to_json()
    assert all(word in drawn for word in ("speed", "calm", "rough"))
