"""Round trips through every format and dialect."""

import csv
import gzip
import hashlib
import io
import random

import pandas as pd
import pytest

from engine import read_log
from engine.log.importing.formats import stream, xes_parser
from tests.support.log import (
    HEADER,
    build_csv,
    build_ods,
    build_xes,
    build_xlsx,
    build_zip,
    generate_rows,
    get_rows,
    read_content,
    sort_rows,
)

PATTERNS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y/%m/%d %H:%M:%S.%f",
    "%d.%m.%Y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
    "%d-%b-%y %I.%M.%S.%f %p",
    "%A, %B %d, %Y %H:%M:%S",
    "%a %b %d %H:%M:%S %Y",
    "%Y%m%d%H%M%S",
    "%Y%m%dT%H%M%SZ",
]


def build_parquet(rows):
    file = io.BytesIO()
    pd.DataFrame(rows, columns=HEADER).to_parquet(file)
    return file.getvalue()


@pytest.mark.parametrize("seed", range(45))
def test_delimited_text_in_any_dialect(tmp_path, monkeypatch, seed):
    rng, rows = random.Random(seed), generate_rows(seed)
    monkeypatch.setattr(stream, "MAX_ROW_BYTES", rng.choice([500, 776, 1 << 22]))
    order = rng.sample(range(4), 4)
    written = [[*row[:2], row[2].strftime(PATTERNS[seed % len(PATTERNS)]), row[3]] for row in rows]
    title = rng.choice([[], [["Purchases"], []], [["Run by", "Clerk 02"], ["Date", "2024-05-31"]]])
    text = build_csv(
        title + [[row[index] for index in order] for row in [HEADER, *written]],
        delimiter=rng.choice(",;\t|"),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=rng.choice(["\n", "\r\n"]),
    )
    content = text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]))
    content = rng.choice([bytes, gzip.compress, lambda data: build_zip({"logs/log.csv": data})])(content)

    log = read_content(tmp_path, content)

    assert get_rows(log) == sort_rows(rows)
    assert [rows[number - len(title) - 2] for number in log.source_rows] == sort_rows(rows)
    assert log.source.sha256 == hashlib.sha256(content).hexdigest()
    reread = read_log(log.source.path, log.source.options)
    assert reread.events.equals(log.events)
    assert reread.source.options == log.source.options


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "write",
    [lambda rows: build_xlsx(Log=[HEADER, *rows]), lambda rows: build_ods([HEADER, *rows]), build_parquet],
    ids=["xlsx", "ods", "parquet"],
)
def test_typed_tables(tmp_path, write, seed):
    rows = generate_rows(seed)
    assert get_rows(read_content(tmp_path, write(rows), "log.dat")) == sort_rows(rows)


@pytest.mark.parametrize("seed", range(12))
def test_xes_with_any_block_size(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(stream, "MAX_ROW_BYTES", random.Random(seed).randint(60, 900))
    monkeypatch.setattr(xes_parser, "_FRAGMENT_SIZE", 1 + 40 * seed)
    monkeypatch.setattr(xes_parser, "_FRAGMENTS_PER_TASK", 3)
    rows = sort_rows(generate_rows(seed))
    text = build_xes(rows).replace("</event>", '</event><!-- <event> "? --><![CDATA[<trace>]]>', seed)
    assert get_rows(read_content(tmp_path, gzip.compress(text.encode()), "log.xes.gz")) == rows


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Bestellung prüfen", "cp1252"),
        ("Aprobación del año", "cp1252"),
        ("Zamówienie złożone, płatność", "cp1250"),
        ("Создать заказ", "cp1251"),
        ("注文を作成", "cp932"),
        ("创建采购订单, 支付发票", "gb18030"),
        ("Vytvořit objednávku", "cp1250"),
        ("Größe ändern, 5 €", "cp1252"),
        ("99 ℃, 81 µm, № 31 ✅", "utf-8"),
    ],
)
def test_encoding_is_detected_after_ascii_blocks(tmp_path, monkeypatch, name, encoding):
    monkeypatch.setattr(stream, "MAX_ROW_BYTES", 1000)
    log = read_content(tmp_path, ("case;activity\n" + "1;Order\n" * 300 + f"1;{name}\n").encode(encoding))
    assert set(log.activities) == {"Order", name}
