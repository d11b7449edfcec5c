"""A rolling mean or standard deviation, in time that doesn't grow with the window.

PostgreSQL adds up each sliding window anew. SQLite subtracts the row that leaves, and so never
recovers from one huge value. So a series is cut into blocks as long as the window, and a window
is the start of one block and the end of the block before: two totals that only ever grow.
"""

from dataclasses import dataclass

from lumpsplit.rules.sql.series import SO_FAR, Series
from lumpsplit.rules.sql.syntax import when


@dataclass(frozen=True)
class _Totals:
    count: str
    sum: str
    least: str
    most: str
    squares: str  # of the deviations from the mean; empty unless `is_deviation`


def rolling(series: Series, value: str, rows: int, is_deviation: bool) -> str:
    zero, name = series.engine.real(0.0), series.engine.steps.name
    if series.engine.slides_windows:
        window = series.over(f"ROWS {rows - 1} PRECEDING")
        count, least, most, mean, deviation = (
            f"{function}({value}) {window}"
            for function in ("count", "min", "max", "avg", "stddev_samp")
        )
    else:
        late, early = _halves(series, value, rows, is_deviation)
        count = name(f"{late.count} + {_or_zero(early.count)}")
        least, most = (
            f"CASE WHEN {a} IS NULL OR {b} {symbol} {a} THEN {b} ELSE {a} END"
            for a, symbol, b in ((late.least, "<", early.least), (late.most, ">", early.most))
        )
        mean = f"({_or_zero(late.sum)} + {_or_zero(early.sum)}) / NULLIF({count}, 0)"
        # Chan's formula joins the two sums of squares.
        apart = f"{_mean(late)} - {_mean(early)}"
        between = f"{_squared(series, apart)} * {late.count} * {early.count} / NULLIF({count}, 0)"
        squares = " + ".join(map(_or_zero, (late.squares, early.squares, between)))
        deviation = f"sqrt(({squares}) / ({count} - 1))"
    # Ten readings of 0.1 don't add up to 1, and yet their mean must be 0.1.
    is_steady = f"{least} = {most}"
    if is_deviation:
        return name(when(f"{count} > 1", when(is_steady, zero, deviation)))
    return name(when(is_steady, least, mean))


def _halves(series: Series, value: str, rows: int, is_deviation: bool) -> tuple[_Totals, _Totals]:
    """The totals from the start of a row's block, and of the rest of its window."""
    name = series.engine.steps.name
    index = name(f"row_number() {series.over()} - 1", "row_index")
    block = name(f"{index} - {index} % {rows}", "block")

    def totals(order: str) -> list[str]:
        window = series.over(SO_FAR, block, order)
        found = [name(f"{each}({value}) {window}") for each in ("count", "sum", "min", "max")]
        if not is_deviation:
            return [*found, ""]
        count, total = found[:2]  # Welford's formula, from the running mean
        deviation = f"{value} - {total} / NULLIF({count}, 0)"
        gain = name(f"{_squared(series, deviation)} * {count} / NULLIF({count} - 1, 0)")
        return [*found, name(f"sum({gain}) {window}")]

    def earlier(total: str) -> str:
        spans_two = f"{index} % {rows} < {rows - 1}"
        return total and name(when(spans_two, f"lag({total}, {rows - 1}) {series.over()}"))

    return _Totals(*totals(index)), _Totals(*map(earlier, totals(f"{index} DESC")))


def _mean(totals: _Totals) -> str:
    return f"{totals.sum} / NULLIF({totals.count}, 0)"


def _squared(series: Series, number: str) -> str:
    # A square too small for a float would stop PostgreSQL.
    return when(f"abs({number}) > {series.engine.real(1e-150)}", f"({number}) * ({number})")


def _or_zero(number: str) -> str:
    return f"COALESCE({number}, 0)"
