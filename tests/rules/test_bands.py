import numpy as np
import polars as pl
import pytest
import typer
from typer.testing import CliRunner

from lumpsplit.cli.commands.bands import bands
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.bands import load_bands
from lumpsplit.rules.rulebook import Rulebook


def labels(book, *readings):
    return book.label(pl.DataFrame({"amps": pl.Series(readings, dtype=pl.Float64)})).to_list()


def test_the_papers_bands_with_edges_reverse_current_and_gaps():
    assert labels(load_bands("amps", 200), 0, 20, 21, 80, 160, 200, 201, -250, None, np.nan) == [
        *("idle", "idle", "low load", "low load", "medium load", "high load"),
        *("overload", "overload", None, None),
    ]


def test_thresholds_are_round_and_in_the_signals_units():
    assert "abs(amps) <= 0.07\n" in str(load_bands("amps", np.float64(0.7)))


def test_other_edges_name_themselves_and_may_be_signed():
    book = load_bands("amps", 50, edges=[-10, 100], signed=True)
    assert labels(book, -60, 0, 60) == ["up to -10%", "-10% to 100%", "over 100%"]


def test_a_later_table_reads_the_bands_whatever_the_column_is_called():
    name = 'drum "A"\n[amps]'
    first = load_bands(name, 200, target="load")
    book = Rulebook.parse(f'{first}state = "jammed" if load == "overload"\nstate = "fine"')
    assert book.label(pl.DataFrame({name: [5, 300, None]})).to_list() == ["fine", "jammed", None]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"nominal": 0}, "above 0"),
        ({"nominal": "200"}, "above 0"),
        ({"nominal": float("nan")}, "above 0"),
        ({"edges": [40, 10]}, "rising order"),
        ({"edges": []}, "rising order"),
        ({"edges": [-5, 5]}, "signed"),
        ({"names": ["a", "b"]}, "5 bands"),
        ({"target": "AMPS"}, "another target"),
        ({"column": " "}, "need a name"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(LumpsplitError, match=message):
        load_bands(**{"column": "amps", "nominal": 200} | mistake)


def test_the_command_prints_rules_that_run():
    app = typer.Typer()
    app.command()(bands)
    printed = CliRunner().invoke(app, "amps --nominal 8 --edge 50 --name off --name on").stdout
    assert labels(Rulebook.parse(printed), 4, 5) == ["off", "on"]
