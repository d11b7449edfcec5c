import gzip
import logging
import random
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

from lumpsplit.data.io.reading import read_table
from lumpsplit.data.io.writing import write_table
from lumpsplit.errors import LumpsplitError

PLAIN = "site,speed,state\nNorth,1.5,idle\nSouth,1400.25,running\nNorth,2.5,idle\n"
BODY = PLAIN.partition("\n")[2]
TABLE = pl.DataFrame(
    {
        "site": ["North", "South", "North"],
        "speed": [1.5, 1400.25, 2.5],
        "state": ["idle", "running", "idle"],
    }
)


@pytest.fixture
def read(tmp_path, caplog):
    caplog.set_level(logging.INFO, logger="lumpsplit")

    def read_content(content, name="log.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name)

    return read_content


@pytest.fixture
def column(read):
    def read_values(values, separator=",", name="v"):
        rows = "".join(f'{at}{separator}"{value}"\n' for at, value in enumerate(values))
        return read(f"n{separator}{name}\n{rows}")[name]

    return read_values


@pytest.mark.parametrize(
    "content",
    [
        *(PLAIN.replace(",", separator) for separator in [",", ";", "\t", "|", ", "]),
        *(PLAIN.replace("\n", end) for end in ["\r\n", "\r", ",\n", "\n\n"]),
        *(PLAIN.encode(encoding) for encoding in ["utf-8-sig", "utf-16", "utf-16-le"]),
        gzip.compress(PLAIN.encode(), mtime=0),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",idle", ', "idle"'),
        PLAIN.replace("1400.25", '"1,400.25"'),
        "site,speed,state\n" + BODY.replace("\n", ",\n"),
    ],
)
def test_dialects_give_the_same_table(read, content):
    assert_frame_equal(read(content), TABLE)


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("Pump report\n\n" + PLAIN, "'Pump report'"),
        ("Exported,2024-01-02\nBy,Ann\n" + PLAIN, "above the table"),
        ("Where,Measured,\n" + PLAIN, "'Where, Measured'"),
        ("site,speed,state\n,1/min,\n" + BODY, "units"),
        ("site,speed,state\n[-],[rpm],[-]\n" + BODY, "units"),
        (PLAIN + "Total,1404.25,\n", "'Total, 1404.25'"),
        (PLAIN + "\nPrinted by Ann\n", "'Printed by Ann'"),
        (PLAIN + ",,\n,,\n", "empty rows: 2"),
        (PLAIN.replace("South", "site,speed,state\nSouth"), "repeats of the header"),
    ],
)
def test_rows_that_are_not_data_are_dropped_and_told(read, caplog, content, note):
    assert_frame_equal(read(content), TABLE)
    assert note in caplog.text


@pytest.mark.parametrize("units", ["", "°C,m³/h\n", "(kg),-\n"])
@pytest.mark.parametrize("remark", ["", "# end\n", "Source: lab\n", "\nBy Ann\nPage one\n"])
def test_units_and_remarks_around_numbers_are_dropped(read, units, remark):
    assert read(f"x,y\n{units}" + "1.5,2\n" * 6 + remark).rows() == [(1.5, 2)] * 6


def test_a_clean_file_has_no_notes(read, caplog):
    read(PLAIN)
    assert not caplog.records


@pytest.mark.parametrize(
    ("content", "names", "height"),
    [
        ("1.5,2,a\n2.5,1,a\n3.5,4,b\n", ["x0", "x1", "x2"], 3),
        (",a\n0,x\n1,y\n", ["x0", "a"], 2),
        (",a\n0,1.5\n1,2.5\n", ["x0", "a"], 2),
        ("a,,c\nx,y,z\nx,y,z\n", ["a", "x1", "c"], 2),
        ("country,2019,2020\nPeru,5,3\nChad,4,2\n", ["country", "2019", "2020"], 2),
        ("country,2021,2020\nDE,1,2\nFR,3,4\n", ["country", "2021", "2020"], 2),
        ("sku,2024-01-01,2024-02-01\nA,1,2\nB,3,4\n", ["sku", "2024-01-01", "2024-02-01"], 2),
        ("Ann,1,2\nBob,3,4\nEve,5,1\n", ["x0", "x1", "x2"], 3),
        ("Ann,1990,2012\nBob,1985,2007\nEve,1970,1999\n", ["x0", "x1", "x2"], 3),
        ("red,low\nblue,high\nred,high\nblue,low\n", ["x0", "x1"], 4),
        ("t,x,t,t_2\n0,1,0,2\n", ["t", "x", "t_3", "t_2"], 1),
        ("^a$,b\n1,2\n", ["^a$_2", "b"], 1),
        ("firm,x\nShell,1\nBP,2\nTotal,3\n", ["firm", "x"], 3),
        ("firm,x\nShell,1\nBP,2\nEni,4\nTotal,9\n", ["firm", "x"], 4),
        ("firm,x\nShell,1\nBP,2\nEni,4\nTotal,7\n", ["firm", "x"], 3),
        ("lead,note\n<0.01,\n1.5,a\n2.5,a\n3.5,b\n", ["lead", "note"], 4),
        ("x,y\nERR,ERR\n1.5,2\n2.5,3\n4.5,1\n", ["x", "y"], 4),
        ("name,y\na,2\nb,3\n#1 fan,\n", ["name", "y"], 3),
        ("bill,x\n100,1\n101,2\n102,5\nC103,\n", ["bill", "x"], 4),
        ("TOA5,Site,CR1000,1\nat,flow\nTS,l/s\n,Avg\n" + "2024-03-05,1.5\n" * 6, ["at", "flow"], 6),
        ("0,1,2\n5.5,3.5,1.5\n", ["0", "1", "2"], 1),
        ("Time:,Value:\n1,2\n3,4\n", ["Time:", "Value:"], 2),
        ("#,name\n1,a\n2,b\n", ["#", "name"], 2),
        ('"a","b"\n"r1",1,2\n"r2",1,2\n', ["row", "a", "b"], 2),
        ("city\nNew York\nLos Angeles\n", ["city"], 2),
        ("name,x\nAnn,NA\nBob,2\nEve,3\n", ["name", "x"], 3),
        ("firm,x\nTotal,1\nShell,2\nTotal,3\n", ["firm", "x"], 3),
        ("a,b,c\nx,1,\ny,2,\n", ["a", "b", "c"], 2),
        ("a,b\n" + "x|y|z,1\nu|v|w,2\n" * 20, ["a", "b"], 40),
    ],
)
def test_header_is_found(read, content, names, height):
    table = read(content)
    assert (table.columns, table.height) == (names, height)


def test_aligned_spaces(read):
    table = read("   1  10.5   3 \n  22   0.5  40 \n", "log.txt")
    assert table.rows() == [(1, 10.5, 3), (22, 0.5, 40)]


def test_short_rows_are_filled_and_told(read, caplog):
    assert read(PLAIN + "East,3.5\n").row(-1) == ("East", 3.5, None)
    assert "line 5" in caplog.text


def test_quotes_inside_text(read):
    table = read('part,n\n5" pipe,1\n"two\nlines, ""quoted""",2\n')
    assert table["part"].to_list() == ['5" pipe', 'two\nlines, "quoted"']


def test_a_value_in_a_tsv_file_may_start_with_a_quotation_mark(read):
    table = read('item\tn\n"Best" nail\t1\n"a\tb"\t2\n', "log.tsv")
    assert table["item"].to_list() == ['"Best" nail', "a\tb"]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["состояние", "работа", "простой"]),
        ("cp932", ["運転状態", "停止しています", "運転中です"]),
        ("cp1252", ["Temperature °C", "low", "high"]),
        ("cp1250", ["stav", "čerpadlo běží", "údržba"]),
    ],
)
def test_any_encoding_is_read(read, encoding, words):
    table = read("{};v\n{};1\n{};2\n".format(*words).encode(encoding))
    assert [table.columns[0], *table.to_series()] == words


@pytest.mark.parametrize("rows", [1, 300])
@pytest.mark.parametrize("word", ["m³/h", "£5 each", "Señor", "µS/cm", "Göteborg", "Price (€)"])
def test_a_few_western_letters_are_enough(read, word, rows):
    for name, cell in [(word, "pump"), ("name", word)]:
        text = f"time,{name}\n" + "".join(f"{at}.5,{cell}\n" for at in range(rows))
        table = read(text.encode("cp1252"))
        assert (table.columns[1], table[-1, 1]) == (name, cell)


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,2\n2.5,3\n4.5,1\nERR,\n",
        "name,v\nShell,1\nBP,2\nEni,3\nTotal,2\n",
        "x,y\nhigh,low\n1.5,2\n2.5,3\n4.5,1\n",
        "x,y\n-,-\n1.5,2\n2.5,3\n4.5,1\n",
        "x,y,note\n(none),high,\n1.5,2,a\n2.5,3,b\n4.5,1,c\n",
        "x,y\n1.5,2\n2.5,3\n4.5,1\npending,\n",
        "x,y\n1.5,2\n2.5,3\n4.5,1\nnot measured\n",
        "tag,y\na,2\nb,3\nc,1\n#sale,\n",
        "tag,y\na,2\nb,3\nc,1\nTo do:,\n",
        "name,y\nAnn Lee,2\nBo Li,3\nEve,1\n\nJo Ray,\n",
    ],
)
def test_an_odd_first_or_last_record_is_kept(read, text):
    assert read(text).height == 4


def test_text_that_changes_its_encoding_is_refused(read):
    with pytest.raises(LumpsplitError, match="garbled"):
        read(("site,v\n" + "Zürich,1\n" * 5000).encode() + "Zürich,2\n".encode("cp1252"))


@pytest.mark.parametrize(
    ("content", "options", "rows"),
    [
        (b"d\n01/02/2024\n", {"date_order": "dmy"}, [(date(2024, 2, 1),)]),
        (b"d\n01/02/2024\n", {"date_order": "mdy"}, [(date(2024, 1, 2),)]),
        (b"d\n13/02/2024\n", {"date_order": "mdy"}, [(date(2024, 2, 13),)]),
        (b"d\n24/02/01\n", {"date_order": "ymd"}, [(date(2024, 2, 1),)]),
        (b"a,b\n01/02/24,01/13/24\n", {}, [(date(2024, 1, 2), date(2024, 1, 13))]),
        (b"a;b\n1.234;x\n", {"decimal": ","}, [(1234, "x")]),
        (b"a;b\n1.234;x\n", {"decimal": "."}, [(1.234, "x")]),
        (b"a,b\nc,d\ne,f\n", {"header": False}, [("a", "b"), ("c", "d"), ("e", "f")]),
        (b"a,b\nc,d\ne,f\n", {"header": True}, [("c", "d"), ("e", "f")]),
        (b"a,b\n\n7,5\n1,2\n", {"header": 3}, [(1, 2)]),
        (b"a,b\n\xa3,1\n", {"encoding": "cp1250"}, [("Ł", 1)]),
    ],
)
def test_the_user_can_say(tmp_path, content, options, rows):
    (tmp_path / "a.csv").write_bytes(content)
    assert read_table(tmp_path / "a.csv", **options).rows() == rows


@pytest.mark.parametrize(
    "options",
    [{"date_order": "ydm"}, {"decimal": ";"}, {"header": 0}, {"header": 9}, {"encoding": "rot13"}],
)
def test_a_bad_option_is_refused(tmp_path, options):
    (tmp_path / "a.csv").write_text(PLAIN)
    with pytest.raises(LumpsplitError, match=str(*options.values())):
        read_table(tmp_path / "a.csv", **options)


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-03-05 07:30:00+09:00", "2024-03-05 23:30:00+09:00"],
        ["2024-03-05T07:30:00+05:30", "2024-07-05T23:30:00+05:30"],
        ["2024-03-31 01:59:00+01:00", "2024-03-31 03:00:00+02:00", "2024-10-27 02:30:00+01:00"],
        ["2024-11-03 01:30:00-04:00", "2024-11-03 01:30:00-05:00"],
    ],
)
def test_times_keep_their_offsets(column, cells):
    assert [each.isoformat() for each in column(cells)] == [c.replace(" ", "T") for c in cells]


def test_windows_encoding_far_down_the_file(read, caplog):
    table = read((PLAIN + BODY * 5000 + "Zürich,1.5,idle\n").encode("cp1252"))
    assert table["site"][-1] == "Zürich"
    assert "not UTF-8" in caplog.text


@pytest.mark.parametrize(
    ("values", "separator", "expected"),
    [
        (["1.234,5", "2,5"], ";", [1234.5, 2.5]),
        (["1\N{NO-BREAK SPACE}234,5", "\N{MINUS SIGN}2"], ";", [1234.5, -2.0]),
        (["1.234.567", "1.234"], ";", [1234567, 1234]),
        (["1.234", "2.500"], ",", [1.234, 2.5]),
        (["1.234", "2.500"], "\t", [1.234, 2.5]),
        (["1,234", "950"], ",", [1234, 950]),
        (["$1,200.50", "-$3.25"], ",", [1200.5, -3.25]),
        (["(1.5)", "2"], ",", [-1.5, 2.0]),
        (["1.5-", "2"], ",", [-1.5, 2.0]),
        (["1.234,5-", "2"], ";", [-1234.5, 2.0]),
        (
            ["2024-03-05 10:00:00 +0100"],
            ",",
            [datetime(2024, 3, 5, 10, tzinfo=ZoneInfo("Etc/GMT-1"))],
        ),
        (["2024-03-05 10:00:00 UTC"], ",", [datetime(2024, 3, 5, 10, tzinfo=UTC)]),
        (["12%", "7.5 %"], ",", [12.0, 7.5]),
        (["1", "NA", "n/a", "NaN", "-", "#N/A", "", "2"], ",", [1, *[None] * 6, 2]),
        (["007", "12"], ",", ["007", "12"]),
        (["007", "12"], ";", ["007", "12"]),
        ([2**53 + 1, "NA", 1], ",", [2**53 + 1, None, 1]),
        ([2**53 + 1, "NaN", 1], ",", [2**53 + 1, None, 1]),
        ([10**30 + 1, 1], ",", [str(10**30 + 1), "1"]),
        (["None", "NA", "-", "low"], ",", ["None", "NA", "-", "low"]),
        (["Nan", "Nan"], ",", ["Nan", "Nan"]),
        (["TRUE", "false", "NA"], ",", [True, False, None]),
        (["1.2.3", "1.10.0"], ",", ["1.2.3", "1.10.0"]),
        (["10.0.0.1", "192.168.100.200"], ",", ["10.0.0.1", "192.168.100.200"]),
        (["2024-03-05", "?"], ",", [date(2024, 3, 5), None]),
        (["01/02/2024", "13/02/2024"], ",", [date(2024, 2, 1), date(2024, 2, 13)]),
        (["01/02/24", "01/13/24"], ",", [date(2024, 1, 2), date(2024, 1, 13)]),
        (["01.02.2024"], ",", [date(2024, 2, 1)]),
        (["5 March 2024", "6 Sep 2024"], ",", [date(2024, 3, 5), date(2024, 9, 6)]),
        (["Mar 5, 2024 8:30 PM"], ",", [datetime(2024, 3, 5, 20, 30)]),
        (
            ["31/01/55", "15/06/68", "15/06/24"],
            ",",
            [date(1955, 1, 31), date(1968, 6, 15), date(2024, 6, 15)],
        ),
        (
            ["01 02 2018 00:00", "13 02 2018 00:10"],
            ",",
            [datetime(2018, 2, 1), datetime(2018, 2, 13, 0, 10)],
        ),
        (["8:00:00", "23:59:59.5"], ",", [time(8), time(23, 59, 59, 500000)]),
        (["+4915112345678", "+14155552671"], ",", ["+4915112345678", "+14155552671"]),
        (["C536379", *range(100, 120)], ",", ["C536379", *map(str, range(100, 120))]),
        (
            ["2024-03-05", "2024-03-05 08:00:01.5", "2024-03-05T09:00"],
            ",",
            [datetime(2024, 3, 5), datetime(2024, 3, 5, 8, 0, 1, 500000), datetime(2024, 3, 5, 9)],
        ),
        (["idle", "Idle", "idle ", "idle"], ",", ["idle", "Idle", "idle", "idle"]),
    ],
)
def test_values_mean_what_people_meant(column, values, separator, expected):
    found = column(values, separator)
    assert found.to_list() == expected
    assert found.dtype == pl.Series(expected).dtype


def test_another_column_settles_the_decimal_mark(read):
    assert read("a;b\n1.234;0,5\n2.000;1,5\n")["a"].to_list() == [1234, 2000]
    assert read("a;b\n1.234;0.5\n2.000;1.5\n")["a"].to_list() == [1.234, 2.0]


@pytest.mark.parametrize(
    ("values", "separator", "named"),
    [
        (["01/02/2024", "03/04/2024"], ",", "01/02/2024"),
        (["13/02/2024", "14/02/2024", "02/15/2024"], ",", "02/15/2024"),
        (["2024-02-01", "2024-02-02", "2024-02-30"], ",", "2024-02-30"),
        (["1.234", "12"], ";", "1.234"),
        (["1,234", "12"], "\t", "1,234"),
        (["1.5", "2.5", "3,5"], ";", "3,5"),
    ],
)
def test_ambiguous_values_are_refused(column, values, separator, named):
    with pytest.raises(LumpsplitError, match=rf"log\.csv.*'v'.*'{named}'"):
        column(values, separator)


@pytest.mark.parametrize(
    ("early", "late", "expected"),
    [
        ("1", "2.5", 2.5),
        ("1", "007", "007"),
        ("", "word", "word"),
        ("1.5", "1,234.5", 1234.5),
        ("01/02/2024", "01/13/2024", date(2024, 1, 13)),
        ("2024-01-02 03:04:05", "2024-01-03", datetime(2024, 1, 3)),
    ],
)
def test_late_values_count(column, early, late, expected):
    assert column([early] * 3001 + [late])[-1] == expected


def test_stray_words_among_measurements_are_missing_and_told(column, caplog):
    values = [at + 0.5 for at in range(20)]
    assert column([*values, "error"]).to_list() == [*values, None]
    assert "1 in 'v' ('error')" in caplog.text


def test_words_among_codes_stay_and_are_told(column, caplog):
    assert column([1, 2, 3] * 7 + ["other"]).to_list() == ["1", "2", "3"] * 7 + ["other"]
    assert "'other' in 'v'" in caplog.text


def test_day_numbers_are_dates_only_under_a_name_for_dates(column):
    assert column([45356.5, 45356.3333333333], name="time")[0] == datetime(2024, 3, 5, 12)
    assert column([32400.0, 32400.5], name="time").to_list() == [32400, 32400.5]
    assert column([32400.123456, 32401.1], name="time")[0] == 32400.123456
    assert column([30000, 45000], name="sales_to_date").to_list() == [30000, 45000]
    assert column([45356], name="order date")[0] == date(2024, 3, 5)
    assert column([45356], name="time")[0] == 45356
    assert column([45356.5], name="salary")[0] == 45356.5


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "empty"),
        ("\n \n", "a.csv", "empty"),
        ("a,b\n", "a.csv", "no rows"),
        ("a,b\nc,d\ne,f\n", "a.csv", "--header yes or no"),
        (PLAIN + "East,1,5,idle\n" + BODY, "a.csv", "Line 5 has 4 fields"),
        (PLAIN + '"East,1.5,idle\n' + BODY, "a.csv", "line 5"),
        ("a,b\n1,2\n3,4,5\n6,7,8\n9,1,2\n", "a.csv", "Line 3 has 3 fields"),
        ("v\n1,5\n2,5\n", "a.csv", "one name"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-12], "a.csv.gz", "gzip"),
        (random.Random(0).randbytes(500), "a.csv", "not text"),
        (PLAIN, "a.xlsx", "not a workbook"),
        (PLAIN, "a.parquet", "not valid Parquet"),
        ('{"a": 1}\n{"a"', "a.jsonl", "not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_bad_files_are_named_with_the_cause(read, content, name, cause):
    with pytest.raises(LumpsplitError, match=f"{name}.*{cause}"):
        read(content, name)


def test_bad_paths(tmp_path):
    for name, cause in [("", "folder"), ("no.csv", "no such file"), ("*.csv", "no such file")]:
        with pytest.raises(LumpsplitError, match=cause):
            read_table(tmp_path / name)


def test_damaged_text_gives_a_table_or_a_message(read):
    rng = random.Random(0)
    for _ in range(150):
        content = bytearray(PLAIN.encode())
        for _ in range(rng.randint(1, 8)):
            at = rng.randrange(len(content))
            content[at : at + rng.randint(0, 3)] = [rng.choice(b',;"\n\r .-0a\xe9')]
        try:
            assert read(content).height
        except LumpsplitError as error:
            assert "log.csv" in str(error)


def test_a_glob_joins_files_in_natural_order_and_types_them_together(read, tmp_path):
    (tmp_path / "day10.csv").write_text("id,at\n007,13/02/2024\n")
    (tmp_path / "day2.csv").write_text("at,id\n01/02/2024,12\n")
    assert read_table(tmp_path / "day*.csv").rows() == [
        (date(2024, 2, 1), "12"),
        (date(2024, 2, 13), "007"),
    ]
    read(PLAIN, "day3 [copy].csv")
    with pytest.raises(LumpsplitError, match="don't both have 'at'"):
        read_table(tmp_path / "day*.csv")


def test_a_workbook_with_a_title_and_several_sheets(tmp_path, caplog):
    caplog.set_level(logging.INFO, logger="lumpsplit")
    rows = [(datetime(2024, 3, 5, 8), "007", 1.25e-12), (datetime(2024, 3, 6), "12", 1 / 3)]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "d/m/yy h:mm"}) as book:
        book.add_worksheet("Blank")
        book.add_worksheet("Cover").write_column(0, 0, ["Pumps", "Checked by Ann"])
        for name in ("Log", "Old"):
            sheet = book.add_worksheet(name)
            for at, row in enumerate([["Report"], [], ["at", "id", "x"], *rows, ["Total", "", 1]]):
                sheet.write_row(at + 1, 1, row)
    assert read_table(tmp_path / "a.xlsx").rows() == rows
    assert "'Log', not 'Cover', 'Old'" in caplog.text
    for sheet in ("cover", 2):
        assert read_table(tmp_path / "a.xlsx", sheet=sheet).rows() == [("Checked by Ann",)]
    with pytest.raises(LumpsplitError, match=r"no sheet 'Logs'\. Did you mean 'Log'"):
        read_table(tmp_path / "a.xlsx", sheet="Logs")


def test_a_workbook_cell_means_what_it_stores(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["mixed", "text", "lasted", "at"])
        sheet.write_column(1, 0, [1.234, "2,5"])
        sheet.write_column(1, 1, ["3.347", "950"])
        sheet.write_column(1, 2, [1.5, 0.25], book.add_format({"num_format": "[h]:mm"}))
        sheet.write_column(1, 3, [0.3125, 0.5], book.add_format({"num_format": "hh:mm"}))
    assert read_table(tmp_path / "a.xlsx").rows() == [
        (1.234, 3347, 36 * 3600, time(7, 30)),
        (2.5, 950, 6 * 3600, time(12)),
    ]


def test_json_with_a_late_key_and_a_missing_word(read):
    table = read('{"a": 1.5}\n' * 200 + '{"a": "n/a", "b": "x"}\n', "a.jsonl")
    assert (table.row(0), table.row(-1)) == ((1.5, None), (None, "x"))


def test_json_as_python_writes_it(read):
    table = read('{"a": NaN, "b": "NaN or not"}\n{"a": 1.5, "b": "x"}\n', "a.jsonl")
    assert table.rows() == [(None, "NaN or not"), (1.5, "x")]


@pytest.mark.parametrize(
    ("content", "names", "height"),
    [
        ("1st floor,2.5\n2nd,3.5\n3rd,1.5\n", ["x0", "x1"], 3),
        ("5 kg,Ann\n12 kg,Bob\n7 lb,Eve\n", ["x0", "x1"], 3),
        ("1st dose,name\n12 mg,Bob\n7 mg,Eve\n", ["1st dose", "name"], 2),
        ("2019 sales,2020\n5,6\n7,1\n", ["2019 sales", "2020"], 2),
    ],
)
def test_text_that_starts_with_digits_is_told_from_a_header(read, content, names, height):
    table = read(content)
    assert (table.columns, table.height) == (names, height)


def test_a_name_that_starts_with_a_tilde_is_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(TABLE, "~$x.csv")
    assert_frame_equal(read_table("~$x.csv"), TABLE)
