"""One colour for each label, which it keeps while decisions come and go."""

from collections import Counter
from collections.abc import Mapping, Sequence

from lumpsplit.cluster.states import summary
from lumpsplit.compare.advice.recommendation import Label, Recommendation
from lumpsplit.views.style import MOST_PARTS, NO_LABEL, is_hollow

Palette = Mapping[Label, int]  # each name's index among the colours of `style`

_HUES = ("blue", "orange", "green", "pink", "blue", "orange") * 2


def palette_for(
    labels: Sequence[Label], recommendations: Sequence[Recommendation], earlier: Palette
) -> Palette:
    """Colours for the labels, largest first, and for the names that are proposed.

    A name keeps its `earlier` colour. Where colours run out, those of one card still differ.
    """
    cards = [names_drawn(each) for each in recommendations]
    palette: dict[Label, int] = {None: NO_LABEL}

    def give(name: Label, freed: Sequence[Label] = ()) -> None:
        if name in palette:
            return
        uses = Counter(at for other, at in palette.items() if other not in freed)
        beside = {palette.get(other) for card in cards if name in card for other in card}
        hues = {_HUES[at] for at in beside if at is not None and at != NO_LABEL}
        had, least = earlier.get(name), min(uses[at] for at in range(MOST_PARTS))
        # A label that an undo brings back may find its colour taken.
        must_repeat = least or len(labels) > MOST_PARTS
        if had is not None and had not in beside and (must_repeat or not uses[had]):
            palette[name] = had
        else:
            palette[name] = min(
                range(MOST_PARTS),
                key=lambda at: (at in beside, uses[at], is_hollow(at), _HUES[at] in hues),
            )

    for label in sorted(labels, key=lambda label: label not in earlier):
        give(label)
    for each in recommendations:
        for name in each.names:
            give(name, freed=[label for label in each.labels if label not in each.names])
    return {**earlier, **palette}


def names_drawn(recommendation: Recommendation) -> Sequence[Label]:
    """The name under which each part takes its colour."""
    return recommendation.labels if recommendation.kind == "merge" else recommendation.names


def state_colours(log: summary.StateLog, palette: Palette | None) -> list[int]:
    """Each state's index among the colours. With no palette, they take them in turn."""
    return [
        NO_LABEL if name == summary.NO_LABEL else (palette or {}).get(name, state)
        for state, name in enumerate(log.names)
    ]
