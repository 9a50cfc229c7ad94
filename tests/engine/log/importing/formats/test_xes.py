import random
from xml.etree import ElementTree

import pytest

from engine import LogError
from engine.log.data_checks import check_data
from engine.log.importing.formats import xes_parser
from tests.support.log import (
    build_xes,
    generate_rows,
    get_times,
    get_traces,
    read_content,
    xes_attribute,
    xes_document,
    xes_event,
    xes_trace,
)


def read_xes(directory, text, **settings):
    return read_content(directory, text, "log.xes", **settings)


def xes_timestamp(time):
    return xes_attribute("time:timestamp", time, "date")


def test_nested_attributes_are_skipped(tmp_path):
    inner = xes_attribute("concept:name", "inner")
    nested = f'<string key="note" value="x">{inner}</string><list key="l"><values>{inner}</values></list>'
    log = read_xes(
        tmp_path,
        xes_document(
            nested,
            xes_trace("1", xes_event("a", nested), xes_event("b"), nested, xes_attribute("plant", "P1")),
        ),
    )
    assert get_traces(log) == {"1": ["a", "b"]}
    assert log.events[["note", "case:plant"]].astype(object).fillna("").to_numpy().tolist() == [
        ["x", "P1"],
        ["", "P1"],
    ]


def test_xml_syntax_variants(tmp_path):
    text = """<?xml version='1.0' encoding='ISO-8859-1'?><!DOCTYPE log><x:log xmlns:x="http://www.xes-standard.org/">
        <x:trace ><x:string value='1' key='concept:name'></x:string >
        <x:event><x:string
            key = "concept:name" value="ä > &lt;&#x41;/>" /></x:event></x:trace></x:log>"""
    assert get_traces(read_xes(tmp_path, text.encode("latin-1"))) == {"1": ["ä > <A/>"]}
    assert get_traces(read_xes(tmp_path, text.replace("ISO-8859-1", "UTF-16").encode("utf-16"))) == {
        "1": ["ä > <A/>"]
    }


def test_events_stay_in_file_order(tmp_path):
    log = read_xes(
        tmp_path,
        xes_document(
            xes_trace(
                "1",
                xes_event("a", xes_timestamp("2024-03-02T09:00:00+01:00")),
                xes_event("b", xes_timestamp("2024-03-01T09:00:00Z")),
            )
        ),
    )
    assert (get_traces(log), get_times(log)) == (
        {"1": ["a", "b"]},
        ["2024-03-02 09:00:00", "2024-03-01 09:00:00"],
    )
    assert "earlier time" in check_data(log)[0].title


def test_globals_are_defaults_unless_placeholders(tmp_path):
    role = xes_attribute("org:role", "Clerk")
    defaults = f'<global scope="event">{xes_attribute("concept:name", "UNKNOWN")}{role}</global>'
    log = read_xes(
        tmp_path,
        xes_document(
            defaults, xes_trace("1", xes_event("a"), xes_event("b", xes_attribute("org:role", "Buyer")))
        ),
    )
    assert list(log.events["org:role"]) == ["Clerk", "Buyer"]
    with pytest.raises(LogError, match="Event 2 has no activity"):
        read_xes(tmp_path, xes_document(defaults, xes_trace("1", xes_event("a"), "<event/>")))


def test_duplicate_and_missing_trace_names_are_made_unique(tmp_path):
    log = read_xes(
        tmp_path,
        xes_document(
            xes_trace("1", xes_event("a")),
            xes_trace("1", xes_event("b")),
            f"<trace>{xes_event('c')}</trace>",
            xes_trace("2"),
        ),
    )
    assert get_traces(log) == {"1": ["a"], "1 (2)": ["b"], "Trace 3": ["c"]}
    assert "1 trace without any event" in log.source.notes[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (xes_document(), "no events"),
        (xes_document(xes_trace("1", xes_event("a")), xes_event("b")), "Event 2 has no case"),
        (
            xes_document(xes_trace("1", xes_event("a")), "<trace></event>"),
            "line 4: .*tag mismatch: trace and event",
        ),
        (xes_document(xes_trace("1", xes_event("a"))) * 2, "damaged in line 5"),
        ('<?xml version="1.0"?><pnml/>', "another kind"),
        ("<!DOCTYPE html><html><body><br></body></html>", "web page"),
        ('<log xmlns="a b{c}"><trace><event/></trace></log>', "not a valid URI"),
        ('<log>\n<string key="a" value="R & D"/></log>', "line 2: an & that"),
        ("Not found", "not an XES log"),
        (xes_document("<list>" * 100, "</list>" * 100), "nested more than 100"),
        ("<log>" + "<list>" * 300, "nested more than 100"),
        (xes_document(xes_trace("1", f"<list>{xes_event('a')}</list>")), "events inside other elements"),
        ('<!DOCTYPE log [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><log>&b;</log>', "entities"),
        ('<!DOCTYPE log SYSTEM "log.dtd"><log><trace a="&b;"/></log>', "damaged"),
    ],
)
def test_invalid_document_is_rejected(tmp_path, text, message):
    with pytest.raises(LogError, match=f"log.xes: .*{message}"):
        read_xes(tmp_path, text)


def test_every_truncation_is_rejected(tmp_path):
    text = xes_document(
        xes_trace("1", xes_event("a")), "<!-- note -->", xes_trace("2", xes_event("b"))
    ).rstrip()
    for length in range(6, len(text), 3):
        with pytest.raises(LogError, match="cut off"):
            read_xes(tmp_path, text[:length])


def test_malformed_xml_is_rejected(tmp_path):
    rng, text = random.Random(0), build_xes(generate_rows(3)[:4])
    rejected_count = 0
    for _ in range(250):
        index = rng.randrange(text.index("<log>"), len(text))
        corrupted = (
            text[:index]
            + rng.choice(["", *'<>/"&= \0', "<a>", "</a>", "<a/>"])
            + text[index + rng.randrange(3) :]
        )
        try:
            ElementTree.fromstring(corrupted)
        except ElementTree.ParseError:
            rejected_count += 1
            with pytest.raises(LogError):
                read_xes(tmp_path, corrupted, set_aside=True)
    assert rejected_count > 100


@pytest.mark.parametrize("size", [5 << 20, 11 << 20])
def test_value_beyond_size_limit_is_rejected(tmp_path, size):
    with pytest.raises(LogError, match="longer than 4 MB"):
        read_xes(tmp_path, xes_document(xes_trace("1", xes_event("a" * size))))


@pytest.mark.parametrize("fragment_size", [1, 150, 700])
def test_result_and_error_line_do_not_depend_on_fragment_size(tmp_path, monkeypatch, fragment_size):
    traces_text = [
        xes_trace(
            str(case),
            *(xes_event(f"a{index}", '<list key="l"/>' * (index == 2)) for index in range(case % 9)),
        )
        .replace("<trace>", "<trace\n>")
        .replace("</event>", "</event><!-- <trace> </event> --><![CDATA[</trace>]]>", case % 10 == 1)
        for case in range(1, 60)
    ]
    text = xes_document(
        *traces_text,
        "<trace/>",
        xes_event("orphan"),
        xes_trace("last", xes_event("z"), xes_attribute("plant", "P")),
    )
    expected = read_xes(tmp_path, text, set_aside=True)
    monkeypatch.setattr(xes_parser, "_FRAGMENT_SIZE", fragment_size)
    monkeypatch.setattr(xes_parser, "_FRAGMENTS_PER_TASK", 3)
    log = read_xes(tmp_path, text, set_aside=True)
    assert log.events.equals(expected.events)
    assert (log.case_count, log.source.notes) == (
        54,
        (
            "Some traces have no name, or the same name as another. They were given numbers.",
            "Left out: 7 traces without any event.",
        ),
    )
    with pytest.raises(LogError, match="damaged in line 102:"):
        read_xes(tmp_path, text.replace('value="50"', 'value="5<0"'))


@pytest.mark.parametrize(
    "declaration", ['encoding="latin1"', "encoding = 'ISO-8859-1'", 'encoding\n="cp1252"']
)
def test_declared_encoding_is_used(tmp_path, declaration):
    text = xes_document(xes_trace("1", xes_event("Prüfen"))).replace('encoding="UTF-8"', declaration)
    assert read_xes(tmp_path, text.encode("latin-1")).activities == ("Prüfen",)


@pytest.mark.parametrize(
    ("classifier", "expected", "note"),
    [
        ("""keys="concept:name 'task type'" """, "a + x", "so that was used"),
        ('keys="concept:name task type lifecycle:transition"', "a + x", "so that was used"),
        ('keys="task type"', "a", "To use it"),
        ('keys="concept:name lifecycle:transition"', "a", ""),
        ('keys="org:resource"', "a", ""),
        ('scope="trace" keys="concept:name task type"', "a", ""),
    ],
)
def test_classifier_is_used_or_offered(tmp_path, classifier, expected, note):
    values = {"task type": "x", "task": "y", "lifecycle:transition": "complete", "org:resource": "r"}
    text = xes_document(
        f"<classifier {classifier}/>",
        xes_trace("1", xes_event("a", *(xes_attribute(*item) for item in values.items()))),
    )
    log = read_xes(tmp_path, text)
    assert log.activities == (expected,)
    assert [note in text for text in log.source.notes] == [True] * bool(note)
    assert read_xes(tmp_path, text, activity="concept:name").activities == ("a",)
