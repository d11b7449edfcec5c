import numpy as np
import pytest

from lumpsplit.features.arrays import group_means


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.intp])
def test_group_means_agree_with_a_loop_whatever_the_type_of_the_groups(dtype):
    values, groups = np.random.default_rng(0).random((60, 30)), np.arange(60, dtype=dtype) % 12
    expected = [values[groups == group].mean(0) for group in range(12)]
    np.testing.assert_allclose(group_means(values, groups, 12), expected)
