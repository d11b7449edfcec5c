"""What the server holds for its tabs, and what one request knows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from secrets import token_hex
from threading import Lock
from typing import Any
from urllib.parse import urlencode

from lumpsplit.app.drafts import Drafts, Name
from lumpsplit.app.parts import Updates
from lumpsplit.app.session.downloads import Download
from lumpsplit.app.session.jobs import Dropped, Job
from lumpsplit.app.session.preview import Preview, as_shown
from lumpsplit.app.session.shared_review import SharedReview
from lumpsplit.app.session.store import ReviewStore
from lumpsplit.app.session.view_cache import ViewCache
from lumpsplit.app.wording import on_screen
from lumpsplit.compare.advice.recommendation import Label
from lumpsplit.workflow.review import Review

Query = dict[str, str]  # which review and which screen, as the address has it


@dataclass(frozen=True)
class Redraw:
    """An action's answer when the whole screen changes: this one, or that at another address."""

    notice: str = ""
    address: str | None = None
    alarm: bool = False
    settled: Sequence[Name] = ()  # the drafts that were used, and those that are to go
    forgotten: Sequence[Name] = ()


@dataclass
class Bench:
    store: ReviewStore
    downloads: dict[str, Download] = field(default_factory=dict)  # made, and not yet fetched
    # To each change, by the drawing of the screen on which it was made, since it may be lost.
    answers: dict[str, Redraw] = field(default_factory=dict)
    _jobs: dict[Job, tuple[str, str, bool]] = field(default_factory=dict)
    _lock: Lock = field(default_factory=Lock)

    @contextmanager
    def job(self, tab: str, name: str, *, changes: bool, leaves: bool) -> Iterator[Job]:
        """A second look replaces the first, but a second click on a change waits for nothing.

        Work that `leaves` the screen replaces every look at it.
        """
        job = Job()
        with self._lock:
            for other, (its_tab, its_name, it_changes) in self._jobs.items():
                if its_tab == tab and its_name == name and changes:
                    raise Dropped
                if its_tab == tab and not it_changes and (its_name == name or leaves):
                    other.drop()
            self._jobs[job] = tab, name, changes
        try:
            yield job
        finally:
            with self._lock:
                del self._jobs[job]

    def worded(self, message: str) -> str:
        return on_screen(self.store.without_scratch(message))

    def jobs_of(self, tab: str) -> list[Job]:
        with self._lock:
            return [job for job, (its_tab, *_) in self._jobs.items() if its_tab == tab]


@dataclass(frozen=True)
class Visit:
    """One request, from a tab that shows this `revision` of the review that `query` names."""

    bench: Bench
    job: Job
    query: Query
    revision: str
    typed: dict[str, Any]  # the tab's drafts
    digest: str | None = None  # of the preview that it shows
    trigger: Any = None  # the id of the component that was used

    @cached_property
    def shared(self) -> SharedReview:
        return self.bench.store.shared(self.query["review"])

    @cached_property
    def cache(self) -> ViewCache:
        """The review that the tab shows, unless that is out of date."""
        return self.shared.at(self.revision)

    @property
    def drafts(self) -> Drafts:
        def saved_notes() -> set[str | None]:
            return {decision.note for decision in self.cache.overview.history}

        return Drafts(self.typed, self.query.get("review", ""), saved_notes)

    def preview(self, step: Callable[[Review], Review]) -> Preview:
        return Preview(self.cache.review, step(self.cache.review))

    def decide(
        self,
        step: Callable[[Review], Review],
        renamed: Sequence[tuple[Label, Label]] = (),
        *,
        previewed: bool = True,
    ) -> str:
        """Take a step and save it, and return the words that confirm that.

        It must do what the screen's preview says, unless the revision alone fixes what it does.
        """
        before, step = self.cache, as_shown(step, self.digest) if previewed else step
        after = self.shared.decide(self.revision, step, renamed, self.job.commit)
        done = Preview(before.review, after.review).summaries
        if not done:
            return "Nothing has changed."
        return f"Saved. {done[0] if len(done) == 1 else f'{len(done)} decisions were taken'}."

    def hand_over(self, download: Download) -> Updates:
        self.job.commit()
        self.bench.downloads[key := token_hex(8)] = download
        return {"download": {"data": f"download/{key}"}}

    def link(self, view: str, **more: str) -> str:
        return link(review=self.query["review"], view=view, **more)


def link(**query: str) -> str:
    return f"?{urlencode(query)}"
