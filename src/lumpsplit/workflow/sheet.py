"""One state of a review, with what its screens need worked out once."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from secrets import token_hex

import numpy as np

from lumpsplit.compare.recommendation import Label, Recommendation
from lumpsplit.data.labels import label_codes
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Ints, Mask
from lumpsplit.progress import stage
from lumpsplit.rules.audit import Audit
from lumpsplit.views.case import Case
from lumpsplit.views.charts import Groups
from lumpsplit.views.contingency import Contingency
from lumpsplit.views.overview import Overview
from lumpsplit.views.palette import Palette, palette_for
from lumpsplit.views.timeline import Timeline
from lumpsplit.views.wording import label_name
from lumpsplit.workflow.review import Review


@dataclass(frozen=True, eq=False)
class Sheet:
    """A review as a page shows it. A page names its `revision`, to prove that it is up to date."""

    review: Review
    overview: Overview
    sizes: dict[Label, int]  # the largest first
    palette: Palette
    revision: str = field(default_factory=lambda: token_hex(6))
    _cases: dict[str, Case] = field(default_factory=dict)

    @classmethod
    def of(cls, review: Review, earlier: Palette) -> "Sheet":
        overview = review.overview()
        sizes = overview.sizes
        palette = palette_for(list(sizes), overview.recommendations, earlier)
        return cls(review, overview, sizes, palette)

    def prepare(self) -> None:
        """Work out what the other screens will ask for. A screen that fails will say why."""
        with suppress(LumpsplitError):
            _ = self.contingency, self.groups, self.audit
            if self.overview.time:
                self.timeline.figure()

    def case(self, recommendation: Recommendation) -> Case:
        case = Case(recommendation, self.overview.kinds, self.palette)
        return self._cases.setdefault(recommendation.id, case)

    @cached_property
    def groups(self) -> Groups:
        """Each row's label, as figures take it."""
        names, codes = self._coded
        return Groups(list(map(label_name, names)), codes, [self.palette[name] for name in names])

    def sizes_among(self, rows: Mask) -> list[tuple[Label, int]]:
        """The labels of these rows, the commonest first."""
        names, codes = self._coded
        sizes = np.bincount(codes[rows])
        return [(names[at], int(sizes[at])) for at in np.argsort(-sizes) if sizes[at]]

    @cached_property
    def _coded(self) -> tuple[list[Label], Ints]:
        return label_codes(self.overview.labels)

    @cached_property
    def contingency(self) -> Contingency:
        stage("Clustering every row")
        return Contingency.of(self.overview)

    @cached_property
    def timeline(self) -> Timeline:
        stage("Putting the log in order")
        return Timeline.of_review(self.overview, self.palette)

    @cached_property
    def audit(self) -> Audit:
        return self.overview.rulebook.audit(self.overview.frame)
