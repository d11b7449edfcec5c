"""A review folder that several people may be deciding on at once."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Lock, RLock, Timer

from lumpsplit.app.session.colours import save_colours, saved_colours
from lumpsplit.app.session.embedding_view import EmbeddingView
from lumpsplit.app.session.view_cache import ViewCache
from lumpsplit.compare.advice.recommendation import Label
from lumpsplit.errors import LumpsplitError
from lumpsplit.progress import stage
from lumpsplit.workflow.review import Review, load
from lumpsplit.workflow.storage.folder import lacks_report

_SECONDS_BEFORE_PREPARING, _SECONDS_BEFORE_A_REPORT = 0.4, 4
_MAPPING = Lock()  # Numba's own thread pool, which PaCMAP uses, ends the process if shared


class Stale(LumpsplitError):
    def __init__(self, cause: str = "This review was changed in another tab or program") -> None:
        super().__init__(f"{cause}, so that step was not taken. The page now shows the latest.")


class SharedReview:
    """Each decision is on disk before it counts, and none is taken on an outdated view."""

    def __init__(self, folder: Path, cache: ViewCache | None = None) -> None:
        """A `cache` holds a review that has just been saved there, without its report."""
        self.folder = folder
        self.cells_file: Path | None = None  # the .h5ad, which the folder doesn't keep
        self._cache: ViewCache | None = None
        self._unreported: ViewCache | None = None
        self._embedding_view: EmbeddingView | None = None
        self._saving, self._reporting = RLock(), Lock()
        self._timers: tuple[Timer, ...] = ()
        if cache:
            self._show(cache, unreported=True)

    def latest(self) -> ViewCache:
        """The folder as it is now, whoever wrote it last."""
        with self._saving:
            old = self._cache
            if old and not old.review.is_behind(self.folder):
                return old
            stage("Opening the review")
            cache = ViewCache.of(
                load(self.folder), old.palette if old else saved_colours(self.folder)
            )
            return self._show(cache, unreported=lacks_report(self.folder))

    def is_at(self, revision: str) -> bool:
        cache = self._cache
        return bool(
            cache and cache.revision == revision and not cache.review.is_behind(self.folder)
        )

    def at(self, revision: str) -> ViewCache:
        if (cache := self.latest()).revision != revision:
            raise Stale
        return cache

    def decide(
        self,
        revision: str,
        step: Callable[[Review], Review],
        renamed: Sequence[tuple[Label, Label]] = (),
        commit: Callable[[], None] = lambda: None,
    ) -> ViewCache:
        """Take a step and save it. `commit` is the last chance to call it off, by raising."""
        before = self.at(revision)
        after = ViewCache.of(step(before.review), before.palette_after(renamed))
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
            return self._show(after, unreported=True)

    def embedding_view(self) -> EmbeddingView:
        """The map, which is drawn once: it shows the columns, and so outlasts decisions."""
        overview = self.latest().overview

        def drawn() -> EmbeddingView | None:
            view = self._embedding_view
            return view if view and view.shows(overview.frame, overview.kinds) else None

        if view := drawn():
            return view
        stage("Drawing a map")
        with _MAPPING:
            self._embedding_view = drawn() or EmbeddingView.of(overview.frame, overview.kinds)
            return self._embedding_view

    def embedding_view_at(self, revision: str) -> EmbeddingView:
        """The map that a page shows, unless its clusters have been replaced."""
        if (embedding_view := self.embedding_view()).revision != revision:
            raise Stale("The map was searched again in another tab")
        return embedding_view

    def keep(self, embedding_view: EmbeddingView) -> None:
        self._embedding_view = embedding_view

    def close(self) -> None:
        """Leave the folder with its report."""
        self._postpone()
        self._write_report()

    def _write_report(self) -> None:
        with self._reporting:
            cache, self._unreported = self._unreported, None
            try:
                if cache:
                    cache.review.save_report(self.folder)
            except LumpsplitError as error:
                logging.getLogger("lumpsplit").warning("The report was not renewed. %s", error)

    def _show(self, cache: ViewCache, *, unreported: bool) -> ViewCache:
        """Slower work waits for a pause, since the next decision would outdate it."""
        if self._cache and self._cache.palette != cache.palette:
            save_colours(self.folder, cache.palette)
        self._cache = cache
        if unreported:
            self._unreported = cache
        self._postpone(
            Timer(_SECONDS_BEFORE_PREPARING, cache.prepare),
            Timer(_SECONDS_BEFORE_A_REPORT, self._write_report),
        )
        return cache

    def _postpone(self, *timers: Timer) -> None:
        """Start these in place of those that still wait."""
        for timer in self._timers:
            timer.cancel()
        self._timers = timers
        for timer in timers:
            timer.daemon = True
            timer.start()
