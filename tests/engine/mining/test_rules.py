"""Each rewriting rule, with the expected model written out."""

import pytest

import engine
from tests.support.mining import create_empty_model, merge_traces


def test_the_papers_example():
    traces = ["abcd", "acbd", "abce"]
    assert [engine.mine(traces[:count]).size for count in (1, 2, 3)] == [4, 6, 9]
    assert str(engine.mine(traces)) == "a AND( b | c ) OR( d | e )"


def test_an_incomplete_log_gives_the_whole_model():
    assert engine.mine(["abc", "abd", "bac"]).fits("bad")


@pytest.mark.parametrize(
    ("before", "trace", "cost", "after"),
    [
        (["abcd"], "ad", 2, "a OR( b c | ) d"),
        (["abd", "acd"], "ad", 2, "a OR( OR( b | c ) | ) d"),
        (["abd", "acd"], "abcd", 3, "a OR( b OR( | c ) | c ) d"),
        (["ad"], "abcd", 4, "a OR( | b c ) d"),
        (["abcd"], "aed", 3, "a OR( b c | e ) d"),
        (["abd", "acd"], "aefd", 2, "a OR( b | c | e f ) d"),
        (["abcde"], "adbce", 2, "a AND( b c | d ) e"),
        (["abcdef"], "daebfc", 2, "AND( a b c | d e f )"),
        (["abcdef"], "bacdfe", 4, "AND( a | b ) c d AND( e | f )"),
        (["abc", "abd", "cab"], "eab", 1, "AND( a b | OR( c | d | e ) )"),
        (["axb"], "axxxb", 2, "a LOOP( x ) b"),
        (["axyb"], "axyxyb", 2, "a LOOP( x y ) b"),
        (["axb", "ayb"], "axyyxb", 2, "a LOOP( OR( x | y ) ) b"),
        (["ab"], "axxxxxb", 5, "a OR( | LOOP( x ) ) b"),
    ],
)
def test_the_smallest_rewrite(before, trace, cost, after):
    model = merge_traces(before, create_empty_model("abcdefxy", repeatable="xy"))
    assert str(model.merge(trace)) == after
    assert engine.inclusion_cost(model, trace) == cost


def test_only_repeatable_activities_get_loops():
    model = engine.mine(["orp"] * 90 + ["orrp"] * 10)
    assert model.fits("orrrrp")
    assert engine.inclusion_cost(model, "orpp") == 3


def test_an_activity_that_does_not_repeat_stays_out_of_loops():
    model = merge_traces(["axyb", "axyxyb", "axpyxyb"], create_empty_model("abpxy", repeatable="xy"))
    assert not model.fits("axpyxpyb")


def test_names_are_whole_strings_and_unknown_ones_do_not_fit():
    model = engine.mine([["Order", "Pay"]])
    assert model.fits(["Order", "Pay"])
    assert not model.fits(["Order", "Refund"])
    assert engine.inclusion_cost(model, ["Order", "Refund"]) == 3


def test_empty_model_fits_nothing():
    model = engine.mine([])
    assert (model.size, len(model.graph()), model.fits(""), model.fits("a")) == (0, 0, False, False)
    assert engine.inclusion_cost(model, "abc") == 3


def test_the_empty_trace_can_be_merged():
    model = engine.mine(["", "ab"])
    assert [model.fits(trace) for trace in ("", "ab", "a")] == [True, True, False]
