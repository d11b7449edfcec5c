"""A review folder that several people may be deciding on at once."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Lock, RLock, Timer

from lumpsplit.compare.recommendation import Label
from lumpsplit.errors import LumpsplitError
from lumpsplit.progress import stage
from lumpsplit.views.overview import Overview
from lumpsplit.workflow.atlas import Atlas
from lumpsplit.workflow.review import Review, load
from lumpsplit.workflow.sheet import Sheet

_QUIET_SECONDS_BEFORE_A_REPORT = 4


class Stale(LumpsplitError):
    def __init__(self) -> None:
        super().__init__(
            "This review was changed in another tab or program, so that step was not taken. "
            "The page now shows the latest."
        )


class Desk:
    """Each decision is on disk before it counts, and none is taken on an outdated view."""

    def __init__(self, folder: Path, sheet: Sheet | None = None) -> None:
        """A `sheet` is one that has just been saved there, without its report."""
        self.folder, self._sheet = folder, sheet
        self._atlas: Atlas | None = None
        self._saving, self._mapping, self._reporting = RLock(), Lock(), Lock()
        self._timer: Timer | None = None
        self._unreported = sheet
        if sheet:
            self._report_soon(sheet)

    def latest(self) -> Sheet:
        """The folder as it is now, whoever wrote it last."""
        with self._saving:
            old = self._sheet
            if old is None or old.review.is_behind(self.folder):
                stage("Opening the review")
                self._sheet = Sheet.of(load(self.folder), old.palette if old else {})
            assert self._sheet is not None
            return self._sheet

    def is_at(self, revision: str) -> bool:
        sheet = self._sheet
        return bool(
            sheet and sheet.revision == revision and not sheet.review.is_behind(self.folder)
        )

    def at(self, revision: str) -> Sheet:
        if (sheet := self.latest()).revision != revision:
            raise Stale
        return sheet

    def decide(
        self,
        revision: str,
        step: Callable[[Review], Review],
        renamed: Sequence[tuple[Label, Label]] = (),
        commit: Callable[[], None] = lambda: None,
    ) -> Sheet:
        """Take a step and save it. `commit` is the last chance to call it off, by raising.

        In each pair of `renamed`, a new name takes over the colour of the old one before it.
        """
        before = self.at(revision)
        inherited = {new: before.palette[old] for old, new in renamed if new not in before.sizes}
        after = Sheet.of(step(before.review), {**before.palette, **inherited})
        if after.review is before.review:
            return before
        with self._saving:
            self.at(revision)
            commit()
            try:
                after.review.save(self.folder, report=False)
            except LumpsplitError:
                self.at(revision)  # if the command line came in between, that is the cause
                raise
            self._sheet = after
            self._report_soon(after)
        return after

    def atlas(self) -> Atlas:
        """The map, which is drawn once: it shows the columns, and so outlasts decisions."""
        overview = self.latest().overview
        with self._mapping:
            atlas = self._atlas
            if atlas is None or not _maps(atlas, overview):
                atlas = self._atlas = Atlas.of(overview.frame, overview.kinds)
            return atlas

    def keep(self, atlas: Atlas) -> None:
        self._atlas = atlas

    def write_report(self) -> None:
        """Bring `report.html` up to date now, if a decision has left it behind."""
        with self._reporting:
            sheet, self._unreported = self._unreported, None
            try:
                if sheet:
                    sheet.review.save_report(self.folder)
            except LumpsplitError as error:
                logging.getLogger("lumpsplit").warning("The report was not renewed. %s", error)

    def _report_soon(self, sheet: Sheet) -> None:
        """A report takes longer than a decision, and the next decision would outdate it."""
        if self._timer:
            self._timer.cancel()
        self._unreported = sheet
        self._timer = Timer(_QUIET_SECONDS_BEFORE_A_REPORT, self.write_report)
        self._timer.daemon = True
        self._timer.start()


def _maps(atlas: Atlas, overview: Overview) -> bool:
    if atlas.kinds != overview.kinds:
        return False
    return atlas.frame.equals(overview.frame[atlas.frame.columns])
