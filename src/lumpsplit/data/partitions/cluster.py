"""Run functions on a `dask.distributed` cluster, and on the partitions of a Dask frame."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

import polars as pl

from lumpsplit.data.frames import stored_frame
from lumpsplit.data.partitions.spill import frame_of
from lumpsplit.errors import LumpsplitError
from lumpsplit.extras import require
from lumpsplit.progress import stage

T = TypeVar("T")

_SECONDS_TO_CONNECT = 10
_TASKS_PER_THREAD = 2
# Partitions are sent inside tasks, since data scattered to a worker would be lost with it.
_SETTINGS = {"distributed.admin.large-graph-warning-threshold": "4GB"}


def is_dask_frame(data: Any) -> bool:
    frames = sys.modules.get("dask.dataframe")
    return frames is not None and isinstance(data, frames.DataFrame)


def current_client() -> Any:
    try:
        return sys.modules["distributed"].default_client()
    except (KeyError, ValueError):
        return None


def results_in_order(
    scheduler: Any, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]
) -> Iterator[T]:
    """`function(*call)` for each call. Only enough are under way to keep the workers busy."""
    with _connected(scheduler) as client:
        import dask

        waiting: deque[Any] = deque()
        for call in calls:
            # Bound first, or Dask would look for its own keys and tasks among the arguments.
            with dask.config.set(_SETTINGS):
                waiting.append(client.submit(_Call(function, call), key=_new_key()))
            if len(waiting) > _TASKS_PER_THREAD * max(sum(client.nthreads().values()), 1):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def schema_of(frame: Any) -> pl.Schema:
    from dask.dataframe.utils import meta_nonempty

    return stored_frame(meta_nonempty(frame._meta)).schema


def map_frame(
    scheduler: Any,
    frame: Any,
    function: Callable[..., T],
    columns: Sequence[str] | None,
    each: Sequence[Iterable[Any]],
) -> Iterator[T]:
    """All partitions are asked for at once, since they may share work such as a shuffle."""
    with _connected(scheduler) as client:
        import dask

        with dask.config.set(_SETTINGS):
            waiting = deque(client.compute(_tasks(frame, function, columns, each)))
        while waiting:
            yield waiting.popleft().result()


def map_frame_here(frame: Any, function: Callable[[pl.DataFrame], T]) -> Sequence[T]:
    import dask

    return list(dask.compute(*_tasks(frame, function, None, ()), scheduler="threads"))


class _Call:
    """A function and its later arguments, which Dask passes on without looking inside."""

    def __init__(self, function: Callable[..., Any], arguments: Sequence[Any]) -> None:
        self._function, self._arguments = function, arguments

    def __call__(self, *first: Any) -> Any:
        return self._function(*first, *self._arguments)


def _new_key() -> str:
    return f"lumpsplit-{uuid4().hex}"


def _tasks(
    frame: Any,
    function: Callable[..., Any],
    columns: Sequence[str] | None,
    each: Sequence[Iterable[Any]],
) -> list[Any]:
    import dask

    schema = schema_of(frame)
    if columns is not None:
        own_names = dict(zip(schema, frame.columns, strict=True))
        schema = pl.Schema({name: schema[name] for name in columns})
        frame = frame[[own_names[name] for name in columns] or list(frame.columns[:1])]
    work = partial(_on_pandas, schema, function)
    return [
        dask.delayed(_Call(work, items), name=_new_key(), traverse=False)(partition)
        for partition, *items in zip(frame.to_delayed(), *each, strict=False)
    ]


def _on_pandas(schema: pl.Schema, function: Callable[..., T], partition: Any, *items: Any) -> T:
    frame = stored_frame(partition)
    columns = [_as_declared(frame[name], dtype) for name, dtype in schema.items()]
    return function(frame_of(columns, len(partition)), *items)


def _as_declared(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Dask guesses a frame's types from its first rows, and never checks."""
    if column.dtype == dtype:
        return column
    known = column.fill_nan(None) if column.dtype.is_float() else column
    if not known.count():
        return pl.Series(column.name, dtype=dtype).extend_constant(None, column.len())
    cast = known.cast(dtype, strict=False)
    if dtype != pl.String and cast.cast(known.dtype, strict=False).ne_missing(known).any():
        raise LumpsplitError(
            f"The Dask frame says that {column.name!r} is {dtype}, but a partition holds "
            f"{column.dtype}. Give it the right `dtype` or `meta`."
        )
    return cast


@contextmanager
def _connected(scheduler: Any) -> Iterator[Any]:
    distributed = require("distributed", "dask", "A cluster")
    try:
        connection = (
            nullcontext(scheduler)
            if isinstance(scheduler, distributed.Client)
            else distributed.Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        )
    except (OSError, ValueError, TypeError) as error:
        raise LumpsplitError(
            f"Can't reach a Dask scheduler at {scheduler}. Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from error
    with connection as client:
        if not client.nthreads():
            stage("Waiting for a worker to join the cluster")
        try:
            yield client
        except distributed.KilledWorker as error:
            raise LumpsplitError(
                "Several workers died on the same partition. Give them more memory, and "
                "install the same lumpsplit on each."
            ) from error
        except distributed.client.FutureCancelledError as error:
            raise LumpsplitError(
                "The cluster gave up the work. Check that its scheduler is running."
            ) from error
