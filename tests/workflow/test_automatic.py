from dataclasses import replace

import lumpsplit as ls
from lumpsplit.demo.folder import engineers_rulebook
from lumpsplit.demo.shearer import simulate_shift
from lumpsplit.workflow.automatic import Autopilot


def test_auto_skips_a_split_whose_rule_would_swamp_a_small_part():
    review = ls.review(simulate_shift().readings, rules=engineers_rulebook())
    split = next(each for each in review.recommendations if each.kind == "split")

    def is_taken(**small_part):
        offered = replace(split, parts=(replace(split.parts[0], **small_part), split.parts[1]))
        return Autopilot().choose(review._now, (), [offered]) is offered

    assert is_taken(rows=20)
    assert not is_taken(rows=20, precision=0.4)
