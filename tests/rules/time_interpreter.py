"""Rules about time in plain Python, from their definitions, and random logs to try them on."""

import statistics
from dataclasses import replace
from datetime import datetime, timedelta

import polars as pl

from lumpsplit.rules import model
from tests.rules.interpreter import calculate, evaluate, known, run

LABELS = ["a", "b", "3"]
TIME_FUNCTIONS = ("previous", "change", "last_known", "rolling_mean", "rolling_spread", "held_for")


def random_log(random, n_rows, in_order=False):
    """Repeated, missing and perhaps unsorted times in `t`, and machines in `m`."""
    times = [random.randrange(2 * n_rows + 1) / 2 for _ in range(n_rows)]
    times = sorted(times) if in_order else times
    if random.random() < 0.5:
        times = [datetime(2024, 3, 5) + timedelta(seconds=time) for time in times]

    def column(*values):
        return pl.Series(random.choices([*values, *values, None], k=n_rows), dtype=type(values[0]))

    return pl.DataFrame(
        {
            "t": [None if random.random() < 0.05 else time for time in times],
            "m": column("one", "two"),
            "x": column(0.0, 1.0, 1.0, -2.5, 4.0, float("nan")),
            "n": column(0, 1, 7),
            "on": column(True, True, False),
            "word": column("red fox", "owl"),
            "given": column(*LABELS, "rare"),
        }
    )


def random_number(random, depth, targets):
    def inner():
        return random_number(random, depth - 1, targets)

    rows = model.Constant(float(random.choice([1, 2, 3, 6, 7])))
    match random.randrange(8) if depth else 0:
        case 0:
            return model.Column(random.choice("xn"))
        case 1 | 2:
            name = random.choice(["previous", "change", "last_known"])
            return model.Call(name, (inner(), rows)[: random.randint(1, 2)])
        case 3 | 4:
            column = model.Column(random.choice("xn"))
            return model.Call(random.choice(["rolling_mean", "rolling_spread"]), (column, rows))
        case 5 | 6:
            return model.Call("held_for", (random_condition(random, depth - 1, targets),))
    return model.Call("abs", (inner(),))


def random_condition(random, depth, targets):
    def looked_up(name):
        return model.Call(random.choice(["previous", "last_known"]), (model.Column(name),))

    match random.randrange(7):
        case 0:
            return looked_up("on")
        case 1:
            return model.Has(looked_up("word"), "fox")
        case 2:
            return model.In(looked_up(random.choice(["word", *targets])), ("a", "rare", "owl"))
        case 3:
            return model.IsMissing(random_number(random, depth, targets))
    # No mean or spread of these values lies on a threshold, where rounding would decide.
    threshold = model.Constant(random.choice([0.0123, 0.7654, 1.2345, 2.6789]))
    return model.Compare(random.choice("<>"), random_number(random, depth, targets), threshold)


def random_book(random):
    """Header lines as a dict, and statements."""
    headers = {"group": "m"} if random.random() < 0.6 else {}
    if random.random() < 0.85:
        headers |= {"time": "t"} | ({"hole": 2.5} if random.random() < 0.5 else {})
    targets = [target for target in ("given", "load", "state") if random.random() < 0.6]
    statements = []
    for index, target in enumerate(targets or ["state"]):

        def line(earlier=targets[:index]):
            condition = random_condition(random, 2, earlier) if random.random() < 0.8 else None
            return random.choice([*LABELS, model.KEEP, model.KEEP]), condition

        n_rules = 0 if target == "given" else random.randint(1, 3)
        statements += [model.Rule(target, *line()) for _ in range(n_rules)]
        for _ in range(random.randint(0 if n_rules else 1, 3)):
            sources = tuple(random.sample([*LABELS, None], random.randint(1, 2)))
            statements.append(model.Amendment(target, sources, *line()))
    return headers, statements


def header_text(headers):
    return "".join(f"{word} {value}\n" for word, value in headers.items())


def pasts(rows, headers):
    """For each row its series up to it, as (time, row number); None if it has no time."""
    times = [row["t"] if "time" in headers else position for position, row in enumerate(rows)]
    start = datetime(2024, 1, 1)
    times = [(t - start).total_seconds() if isinstance(t, datetime) else t for t in times]
    found, open_series = [None] * len(rows), {}
    for time, position in sorted(
        (t, position) for position, t in enumerate(times) if t is not None
    ):
        machine = rows[position]["m"] if "group" in headers else None
        series = open_series.get(machine, [])
        if series and time - series[-1][0] > headers.get("hole", float("inf")):
            series = []
        found[position] = open_series[machine] = [*series, (time, position)]
    return found


def look_back(name, history, size):
    """`history` is the series' (time, value) pairs, ending with the present row."""
    now, values = history[-1][0], [value for _, value in history]
    if name in ("previous", "change"):
        earlier = values[-1 - int(size or 1)] if len(values) > (size or 1) else None
        return (
            earlier
            if name == "previous"
            else calculate(float.__sub__, _real(values[-1]), _real(earlier))
        )
    if name == "last_known":
        fresh = [v for t, v in history if v is not None and (size is None or now - t <= size)]
        return fresh[-1] if fresh else None
    if name == "held_for":
        onset = len(values) - 1
        while onset and values[onset] and values[onset - 1]:
            onset -= 1
        return None if values[-1] is None else now - history[onset][0]
    window = [value for value in values[-int(size) :] if value is not None]
    if name == "rolling_mean":
        return statistics.mean(window) if window else None
    return statistics.stdev(window) if len(window) > 1 else None


def _real(value):
    return None if value is None else float(value)


def resolved(node, rows, series):
    """The expression with each function of time as a column, which is added to the rows."""
    if node is None or isinstance(node, model.Column | model.Constant):
        return node
    if isinstance(node, model.Compare):
        return replace(node, left=resolved(node.left, rows, series))
    if not isinstance(node, model.Call):
        return replace(node, operand=resolved(node.operand, rows, series))
    argument = resolved(node.arguments[0], rows, series)
    if node.function not in TIME_FUNCTIONS:
        return replace(node, arguments=(argument,))
    values = [known(evaluate(argument, row)) for row in rows]
    size = node.arguments[1].value if node.arguments[1:] else None
    for row, past in zip(rows, series, strict=True):
        history = [(time, values[position]) for time, position in past or []]
        row[repr(node)] = look_back(node.function, history, size) if history else None
    return model.Column(repr(node))


def run_log(headers, statements, frame):
    """For each target, every row's label, or "uncovered" or "undecidable" in a tuple."""
    rows = frame.to_dicts()
    series, results = pasts(rows, headers), {}

    def earlier(ends, keeping, position):
        kept = [ends[other] for _, other in series[position] or [] if not keeping[other]]
        return kept[-1] if kept else None

    for target in dict.fromkeys(statement.target for statement in statements):
        own = [each for each in statements if each.target == target]
        own = [replace(each, condition=resolved(each.condition, rows, series)) for each in own]
        if rules := [each for each in own if isinstance(each, model.Rule)]:
            ends = [run(rules, row)[0][target] for row in rows]
            ends = [label or (reason,) for label, reason in ends]
        else:
            ends = [row[target] or ("uncovered",) for row in rows]
        keeping = [end is model.KEEP for end in ends]
        lost = [("uncovered",) if past else ("undecidable",) for past in series]
        ends = [
            (earlier(ends, keeping, position) or lost[position]) if keeping[position] else end
            for position, end in enumerate(ends)
        ]
        for each in (each for each in own if isinstance(each, model.Amendment)):
            sources = [source or ("uncovered",) for source in each.sources]
            matched = [
                end in sources and (each.condition is None or evaluate(each.condition, row))
                for end, row in zip(ends, rows, strict=True)
            ]
            given = [
                earlier(ends, matched, position) if each.value is model.KEEP else each.value
                for position in range(len(rows))
            ]
            ends = [
                new if hit and new else end
                for end, new, hit in zip(ends, given, matched, strict=True)
            ]
        results[target] = ends
        for row, end in zip(rows, ends, strict=True):
            row[target] = end if isinstance(end, str) else None
    return results
