import os
from random import Random

import pytest

from tests.rules.sql.cases import FAMILIES
from tests.rules.sql.databases import check

CASES = int(os.environ.get("LUMPSPLIT_SQL_CASES", "20"))


@pytest.mark.parametrize("family", FAMILIES)
def test_random_rulebooks_give_the_labels_that_polars_does(database, family):
    for seed in range(CASES):
        book, frame = family(Random(seed))
        database.load(frame)
        check(database, book, frame, typed=seed % 3 == 0)
