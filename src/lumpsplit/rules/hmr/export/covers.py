"""Sets of rows as HMR can describe them: alternatives, each a conjunction of simple tests."""

from collections.abc import Iterable
from functools import reduce

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.hmr.export.attributes import Attribute
from lumpsplit.rules.hmr.notation import MAX_STATEMENTS
from lumpsplit.rules.hmr.values import Values

Box = dict[Attribute, Values]  # the conditions of one rule
Cover = list[Box]  # the rows in any of the boxes, which may overlap

EVERY_ROW: Cover = [{}]
YES = "yes"

_MOST_COMPARED = 24  # boxes, when looking for those that lie inside others


class Covers:
    """Intersects covers. One that would multiply out too far gets a helper table instead.

    A helper's attribute is `yes` on the cover's rows, so one test stands for all its boxes, and
    the model grows in proportion to the rulebook.
    """

    def __init__(self, most_boxes: int) -> None:
        self.helpers: list[tuple[Attribute, Cover]] = []
        self._most_boxes = most_boxes
        self._known: dict[tuple[frozenset, ...], Cover] = {}
        self._n_boxes = 0

    def both(self, first: Cover, second: Cover) -> Cover:
        if not first or not second:
            return []
        if EVERY_ROW in (first, second):
            return first if second == EVERY_ROW else second
        sides = [first, second]
        for at in sorted((0, 1), key=lambda at: -len(sides[at])):
            too_many = len(sides[0]) * len(sides[1]) > self._most_boxes
            if too_many or sum(map(len, sides[at])) > max(5 * self._most_boxes, 12):
                sides[at] = self._helper(sides[at])
        met = (_meet(one, other) for one in sides[0] for other in sides[1])
        return either([[box for box in met if box is not None]])

    def all_of(self, covers: Iterable[Cover]) -> Cover:
        return reduce(self.both, covers, EVERY_ROW)

    def count(self, n_boxes: int) -> None:
        self._n_boxes += n_boxes
        if self._n_boxes > MAX_STATEMENTS:
            raise too_large()

    def _helper(self, cover: Cover) -> Cover:
        key = tuple(frozenset(box.items()) for box in cover)
        if key not in self._known:
            self.count(len(cover) + 2)  # the rules, their attribute and their table
            helper = Attribute("", "helper", "text", {YES: None})
            self.helpers.append((helper, cover))
            self._known[key] = [{helper: Values(only=frozenset([YES]))}]
        return self._known[key]


def too_large() -> LumpsplitError:
    return LumpsplitError(
        f"As HMR this needs more than the limit of {MAX_STATEMENTS:,} statements. "
        "Divide the rulebook, or export to SQL."
    )


def either(covers: Iterable[Cover]) -> Cover:
    """The union, with lists of one attribute's values joined and needless boxes left out."""
    boxes: Cover = []
    listed: dict[Attribute, set] = {}
    for box in (box for cover in covers for box in cover):
        match list(box.items()):
            case [(attribute, Values(only=frozenset(only)))]:
                listed.setdefault(attribute, set()).update(only)
            case []:
                return EVERY_ROW
            case _:
                boxes.append(box)
    boxes += [{attribute: Values(only=frozenset(only))} for attribute, only in listed.items()]
    if len(boxes) > _MOST_COMPARED:
        return boxes
    kept: Cover = []
    for box in boxes:
        if not any(_lies_in(box, other) for other in kept):
            kept = [*(other for other in kept if not _lies_in(other, box)), box]
    return kept


def _meet(one: Box, other: Box) -> Box | None:
    met = one | other
    for attribute in one.keys() & other.keys():
        if (values := one[attribute].meet(other[attribute])) is None:
            return None
        met[attribute] = values
    return met


def _lies_in(inner: Box, outer: Box) -> bool:
    return outer.keys() <= inner.keys() and all(
        inner[attribute].meet(values) == inner[attribute] for attribute, values in outer.items()
    )
