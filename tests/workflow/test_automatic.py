from dataclasses import replace

import lumpsplit as ls
from lumpsplit.demo.folder import engineers_rulebook
from lumpsplit.demo.shearer import simulate_shift


def test_a_split_whose_rule_would_swamp_a_small_part_is_not_safe():
    review = ls.review(simulate_shift().readings, rules=engineers_rulebook())
    split = next(each for each in review.recommendations if each.kind == "split")

    def is_safe(**small_part):
        return replace(split, parts=(replace(split.parts[0], **small_part), split.parts[1])).safe

    assert is_safe(rows=20)
    assert not is_safe(rows=20, precision=0.4)
