import numpy as np
import pytest

from engine import read_log
from engine.log.amounts import compute_case_amounts
from engine.log.schema import ColumnType
from tests.support.log import xes_attribute, xes_document, xes_event, xes_trace


@pytest.fixture
def read_rows(tmp_path):
    def read_rows(header, *rows, **settings):
        lines = [f"case;activity;{header}", *(row.replace(";", ";Pay;", 1) for row in rows), ""]
        (tmp_path / "log.csv").write_text("\n".join(lines), encoding="utf-8")
        return read_log(tmp_path / "log.csv", **settings)

    return read_rows


def sum_amounts(log):
    return compute_case_amounts(log).sum_by_currency(np.arange(log.case_count))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("25.000,-", 25_000),
        ("25'000.-", 25_000),
        ("Fr. 25’000.–", 25_000),
        ("25.000,-- €", 25_000),
        ("250:-", 250),
        ("-25.000,-", -25_000),
        ("(25.000,-)", -25_000),
        ("25.000,00-", -25_000),
        ("25-", -25),
    ],
)
def test_a_dash_after_the_decimal_mark_is_no_minus_sign(read_rows, text, expected):
    assert read_rows("amount", f"1;{text}").get_numbers("amount").tolist() == [expected]


def test_a_case_has_its_amount_of_the_largest_magnitude(read_rows):
    log = read_rows("amount", "1;10", "1;25", "1;", "2;-40", "2;30", "3;")
    np.testing.assert_array_equal(
        compute_case_amounts(log).get_columns(np.array([1, 2, 0]))[""], [-40, np.nan, 25]
    )
    assert sum_amounts(log) == {"": 65}


@pytest.mark.parametrize(
    "rows",
    [
        ("amount", "1;100 USD", "2;KRW 900", "3;€5", "3;2 EUR", "1;7 EUR"),
        ("amount;Währung", "1;100;usd", "2;900;KRW", "3;5;EUR", "3;2;", "1;7;EUR"),
        ("x;amount", "1;USD;100", "2;;", "2;KRW;900", "3;EUR;5", "1;EUR;7"),
        ("Local currency;amount;WAERS", "1;CHF;100;USD", "2;CHF;900;KRW", "3;CHF;12;EUR"),
        ("amount", "1;100 usd", "2;₩900", "3;12 Euro"),
        ("amount;x", "1;100;US$", "2;900;₩", "3;5;€", "3;12;-"),
        ("amount;currency", "1;$100;USD", "2;900;KRW", "3;€12;USD"),
        ("Local amount;Group currency;Local currency", "1;100;CHF;USD", "2;900;CHF;KRW", "3;12;CHF;EUR"),
    ],
)
def test_amounts_are_totalled_for_each_currency(read_rows, rows):
    assert sum_amounts(read_rows(*rows)) == {"EUR": 12, "KRW": 900, "USD": 100}


@pytest.mark.parametrize(
    "name", ["Amount in local currency", "Amount (EUR)", "amount_eur", "Amount (usd)", "Amount €"]
)
def test_a_converted_amount_is_not_split_by_the_document_currency(read_rows, name):
    assert sum_amounts(read_rows(f"{name};Currency", "1;100;USD", "2;900;KRW")) == {"": 1000}


@pytest.mark.parametrize(
    "name", ["TOTAL AMOUNT ALL", "TOP amount", "Base amount", "Amount reported", "Amount calc"]
)
def test_a_word_in_the_amount_name_does_not_state_a_currency(read_rows, name):
    assert sum_amounts(read_rows(f"{name};Currency", "1;100;USD", "2;900;KRW")) == {"KRW": 900, "USD": 100}


@pytest.mark.parametrize(
    "rows",
    [
        ("amount;currency", "1;$1;USD", "2;$20;CAD"),
        ("amount;currency", "1;1 kr;SEK", "2;20 kr;NOK"),
        ("amount;x", "1;1;€", "2;20;$"),
        ("amount;x", "1;1;Euro", "2;20;US Dollar"),
        ("amount;Doc currency", "1;1;978", "2;20;840"),
    ],
)
def test_currencies_without_iso_codes_are_not_added(read_rows, rows):
    assert sorted(sum_amounts(read_rows(*rows)).values()) == [1, 20]


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("unit", "KGS", "CUP"),
        ("Country", "USA", "MKD"),
        ("Concurrency", "high", "low"),
        ("Currency type", "Local", "Foreign"),
        ("Foreign currency", "ja", "nein"),
        ("Value in local currency", "5", "700"),
    ],
)
def test_other_columns_do_not_become_the_currency(read_rows, name, first, second):
    assert sum_amounts(read_rows(f"amount;{name}", f"1;1;{first}", f"2;20;{second}")) == {"": 21}


@pytest.mark.parametrize("text", ["#VALUE!", "#¡VALOR!", "#ЗНАЧ!", "#¡DIV/0!", "#Н/Д", "#####", "NULL"])
def test_error_values_count_as_blank_amounts_even_in_most_rows(read_rows, text):
    assert sum_amounts(read_rows("amount", "1;7", f"2;{text}", f"3;{text}")) == {"": 7}


def test_an_error_value_gives_its_case_no_currency(read_rows):
    assert sum_amounts(read_rows("amount", "1;#VALEUR!", "1;7")) == {"": 7}


def test_the_currency_column_can_be_named_or_switched_off(read_rows):
    rows = ("amount;currency;unit", "1;100;USD;a", "2;900;KRW;a")
    assert sum_amounts(read_rows(*rows, currency="")) == {"": 1000}
    assert sum_amounts(read_rows(*rows, currency="unit")) == {"A": 1000}
    assert sum_amounts(
        read_rows(*rows, case="case", activity="activity", amount="amount", recognise=False)
    ) == {"KRW": 900, "USD": 100}


def test_columns_are_typed_and_parsed_once_for_all_subsets(read_rows):
    log = read_rows(
        "user;amount;Weight;Due;Plant;Comment",
        "1;17;10;1,5;31.01.2025;0100;the goods came in two separate parcels",
        "2;4;20;2,25;;0200;approved by telephone on the day before",
    )
    assert list(log.schema.values()) == ["category", "amount", "number", "timestamp", "category", "text"]
    assert log.get_timestamps("Due").astype("M8[D]").astype(str).tolist() == ["2025-01-31", "NaT"]
    subset = log.keep_cases(np.array([False, True]))
    assert (subset.get_numbers("Weight").tolist(), subset.schema["amount"]) == ([2.25], ColumnType.AMOUNT)
    assert subset.attributes["Weight"].schema is log.attributes["Weight"].schema
    assert log.events["Plant"].tolist() == ["0100", "0200"]


@pytest.mark.parametrize("delimiter", ["semicolon", "Semicolon", ";"])
def test_a_delimiter_can_be_given_by_name(read_rows, delimiter):
    assert read_rows("amount", "1;10", delimiter=delimiter).source.options.delimiter == ";"


def test_the_currency_can_be_an_xes_trace_attribute(tmp_path):
    traces = [
        xes_trace(
            code, xes_attribute("Doc currency", code), xes_event("Pay", xes_attribute("amount", amount))
        )
        for code, amount in [("usd", "100"), ("KRW", "900")]
    ]
    (tmp_path / "log.xes").write_text(xes_document(*traces), encoding="utf-8")
    assert sum_amounts(read_log(tmp_path / "log.xes")) == {"KRW": 900, "USD": 100}
