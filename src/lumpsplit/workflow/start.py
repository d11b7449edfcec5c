"""Start a review from whatever the user has."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from lumpsplit.compare.advice.naming import unused_name
from lumpsplit.data.frames import as_series
from lumpsplit.data.io.options import ReadOptions, with_defaults
from lumpsplit.data.labels import as_labels
from lumpsplit.data.matrices import Matrix, as_matrix
from lumpsplit.data.names import as_names, find_column, find_columns, match_column
from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.data.uses import uses_of
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.components import WIDEST
from lumpsplit.features.text.embeddings_model import full_name
from lumpsplit.progress import stage
from lumpsplit.rules.engine.output import with_column, with_targets
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.workflow.discovery.groups import (
    check_discovery,
    find_clusters,
    one_state,
    with_first_rulebook,
)
from lumpsplit.workflow.labelling import Labelling
from lumpsplit.workflow.out_of_core.open_table import is_large, opened
from lumpsplit.workflow.out_of_core.sampling import draw_sample
from lumpsplit.workflow.pairs import cluster_by_pairs, gather_pairs
from lumpsplit.workflow.review import Review
from lumpsplit.workflow.source import Options, Source
from lumpsplit.workflow.spellings import rulebook_of_labels
from lumpsplit.workflow.wide import explaining_columns, narrowed

Names = str | Iterable[str] | None
Table = pl.DataFrame | Partitioned


def review(
    data: Any,
    labels: Any = None,
    *,
    rules: Rulebook | str | PathLike[str] | None = None,
    clusters: Any = None,
    method: Any = "auto",
    text: Names = None,
    text_model: str | PathLike[str] | None = None,
    time: str | None = None,
    group: str | None = None,
    ignore: Names = None,
    important: Names = None,
    despite: Names = None,
    judge_by: Names = None,
    explain_by: Names = None,
    states: int | None = None,
    shortest_stay: str | float | None = None,
    pairs: Any = None,
    id: str | None = None,
    must_link: Any = None,
    cannot_link: Any = None,
    random_state: int = 0,
    scheduler: Any = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    header: bool | int | None = None,
    long: tuple[str, str] | Literal[False] | None = None,
) -> Review:
    """Check a table's categories against its data, and recommend which to split or merge.

    With neither `labels` nor `rules`, the categories are found, and a first rulebook is written.

    Args:
        data: a file, a glob, a frame, a dense or sparse array, or an AnnData.
        labels: the categories, as a column's name or one value a row.
        rules: or the Rulebook that gives them, or its file.
        clusters: a clustering, in the same forms as `labels`, to replace the search for
            categories or for proposals.
        method: or what makes one: "sprada", "kmeans", "exclus", "dtc", "cop-kmeans", or an object
            with `fit_predict`.
        text: columns to read as words.
        text_model: a sentence-transformers model, by name or folder, to read them by meaning.
        time: the column that orders the rows of each `group`.
        group: the column that tells machines or series apart.
        ignore: columns to leave out.
        important: a log's columns that are never left out.
        despite: columns, such as batch or sex, whose effects are no reason to split.
        judge_by: the columns that decide; by default all. For cells, also a key of `obsm`.
        explain_by: the columns that new rules may read; by default all.
        states: with no categories, how many to find; by default as many as the data shows.
        shortest_stay: and how long a log must stay in one, such as "30s".
        pairs: a table `i,j,type` of rows that belong together or apart. Pairs steer the
            clustering, and a recommendation that would break one says so.
        id: the column by which `pairs` names rows; by default they are numbered from 0.
        must_link: pairs of row numbers that belong together.
        cannot_link: pairs of row numbers that belong apart.
        random_state: the seed, which is fixed so that runs repeat.
        scheduler: the Dask cluster on which a large table, searched on a sample, is counted.
        sheet: this and the next five are as for `read_table`. The review keeps them, and its
            rulebook reads later files alike.
        encoding: of a text file.
        date_order: "dmy", "mdy" or "ymd".
        decimal: the decimal mark.
        header: whether there is one, or its line.
        long: the columns of tags and of values, to pivot.
    """
    if labels is not None and rules is not None:
        raise LumpsplitError("Give the categories either as labels or as rules, not both.")
    own_method = not isinstance(method, str) or method != "auto"
    if clusters is not None and own_method:
        raise LumpsplitError("Give either clusters or a method that makes them, not both.")
    if not isinstance(random_state, int | np.integer) or random_state < 0:
        raise LumpsplitError(f"random_state must be a whole number from 0, not {random_state!r}.")
    categories = (labels, rules, clusters, pairs, must_link, cannot_link)
    check_discovery(method, states, shortest_stay, discovering=all(c is None for c in categories))

    stage("Reading the table")
    book = rules if isinstance(rules, Rulebook | None) else Rulebook.load(rules)
    said = ReadOptions(sheet, encoding, date_order, decimal, header, long)
    data = with_defaults(data, said.over(book.reading) if book else said)
    text, ignore = as_names(text), as_names(ignore)
    uses = uses_of(codes=[labels, clusters, group, id, *text], time=time, ignore=ignore)
    if book is not None:
        uses = uses.plus([*book.uses, *book.ordering.uses])
    title = Path(data).name if isinstance(data, str | PathLike) else "the table"
    named = [*uses.named, *as_names(important), *as_names(despite)]
    judge_by, explain_by = as_names(judge_by), as_names(explain_by)
    if (matrix := as_matrix(data)) is not None:
        first = _labels_of(matrix, labels if labels is not None else book or clusters)
        data, judge_by, explain_by, ignore = narrowed(
            matrix, first, named, judge_by, explain_by, ignore, random_state
        )
        del matrix  # one that was read from a file is freed
    as_read, origin = opened(data, scheduler, uses)
    if not (as_read.rows and as_read.schema):
        raise LumpsplitError("The table has no rows. A review needs a header and rows below it.")
    whole, rulebook = _first_rulebook(as_read, labels, book)
    if is_large(as_read) and not isinstance(clusters, str | None):
        name = unused_name("cluster", [column.casefold() for column in whole.schema])
        whole, clusters = with_column(whole, _one_a_row(clusters, name, whole)), name
    table: Table = whole
    if not is_large(as_read):
        table = pl.concat(whole.batches(), rechunk=len(whole) > 1)
    frame = _columns_of(table)

    def column(name: str | None) -> str | None:
        return None if name is None else find_column(str(name), frame.columns)

    options = Options(
        title=title,
        text=find_columns(text, frame.columns),
        text_model=None if text_model is None else full_name(str(text_model)),
        ignore=find_columns(ignore, frame.columns) + find_columns(id, frame.columns),
        important=find_columns(important, frame.columns),
        despite=find_columns(despite, frame.columns),
        judge_by=find_columns(judge_by, frame.columns),
        explain_by=find_columns(explain_by, frame.columns),
        states=states,
        shortest_stay=shortest_stay,
        time=column(time),
        group=column(group),
        cluster_column=column(clusters) if isinstance(clusters, str) else None,
        random_state=int(random_state),
        search_too=clusters is None and not own_method,
        reading=as_read.read_options(),
    ).model_copy(update=gather_pairs(table, pairs, column(id), must_link, cannot_link))
    source = Source(frame, rulebook, options, origin=origin if table is as_read else None)
    if isinstance(table, Partitioned):
        source = draw_sample(source, table)
    elif whole.cells is not None:
        source = replace(source, cells=whole.cells.kept())
    start, frame = Labelling(source, rulebook), source.frame
    if frame.width > WIDEST and not explain_by:
        kept = [*filter(None, (match_column(name, frame.columns) for name in named))]
        readable = explaining_columns(frame, start.labels, kept, options.random_state)
        options = options.model_copy(update={"explain_by": readable})
        start = Labelling(replace(source, options=options), rulebook)
    start.check()
    discovering = labels is None and rules is None
    if discovering and not start.source.prepared(rulebook)[0].readable:
        raise LumpsplitError(
            "The groups that are found become rules, and those can't read an embedding. "
            "Add the text or other columns to explain by, or give labels."
        )
    by_sprada = clusters is None and method in ("auto", "sprada")
    if options.cluster_column:
        clusters = frame[options.cluster_column]
    elif method == "cop-kmeans" or (options.has_pairs and options.search_too):
        stage("Clustering")
        clusters = cluster_by_pairs(start.source.prepared(rulebook)[0], options)
    elif own_method or (discovering and clusters is None):
        stage("Clustering")
        clusters = find_clusters(start.source, method, 0 if discovering else len(start.names))
    if clusters is not None:
        given = as_labels(_one_a_row(clusters, "cluster", frame))
        source = replace(start.source, clusters=given)
        if discovering:
            source = with_first_rulebook(source, given, rename=by_sprada)
        start = Labelling(source, source.rulebook)
    started = Review(start)
    started.recommendations  # noqa: B018 (the work, and any error in it, belongs to this call)
    return started


def _first_rulebook(
    table: Partitioned, labels: Any, book: Rulebook | None
) -> tuple[Partitioned, Rulebook]:
    frame = _columns_of(table)
    if labels is None:
        return table, book or one_state(frame)
    if isinstance(labels, str):
        return table, rulebook_of_labels(table, find_column(labels, frame.columns))
    given = _one_a_row(labels, "label", table)
    if is_large(table) or table.cells is not None:
        table = with_column(table, given)
    else:  # with no scratch file, which costs time for each column
        table = Partitioned.of_frame(with_targets(table.collect(), [given]), None)
    return table, rulebook_of_labels(table, "label")


def _labels_of(matrix: Matrix, given: Any) -> pl.Series | None:
    """From a rulebook, a column's name or one value a row."""
    if isinstance(given, Rulebook):
        return given.label(matrix.frame(given.inputs))
    if isinstance(given, str):
        frame = matrix.frame([given])
        return frame[find_column(given, frame.columns)]
    return None if given is None else _one_a_row(given, "label", matrix)


def _columns_of(table: Table) -> pl.DataFrame:
    """A frame that has the table's columns, and its rows too if they are in memory."""
    return table if isinstance(table, pl.DataFrame) else pl.DataFrame(schema=table.schema)


def _one_a_row(values: Any, name: str, table: Table | Matrix) -> pl.Series:
    series = as_series(values, name)
    rows = table.height if isinstance(table, pl.DataFrame) else table.rows
    if series.len() != rows:
        raise LumpsplitError(
            f"There are {series.len():,} {name}s for {rows:,} rows. Give one for each row."
        )
    return series
