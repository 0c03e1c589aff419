"""Names come out as they were written, or else the code page is asked for."""

from pathlib import Path

import pytest

from cnnlib import DataError
from cnnlib.data.tables import TableEncoding, read_table

FAULTS = Path(__file__).parents[2] / "faults" / "tables"
UNICODE = ["utf-8", "utf-8-sig", "utf-16"]


def table(header, labels, rows):
    labels = labels.split()
    lines = [f"{i}.5,{labels[i * len(labels) // rows]}\r\n" for i in range(rows)]
    return f"{header}\r\n{''.join(lines)}"


@pytest.mark.parametrize(
    ("name", "word"),
    [("cp1251", "виргинский"), ("cp1250", "różnobarwny"), ("shift-jis", "ヒオウギ")],
)
def test_other_code_pages(name, word):
    assert word in read_table(FAULTS / f"{name}.csv").class_names


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("rows", [1, 3000])
@pytest.mark.parametrize("word", ["é", "½", "€", "猫"])
def test_one_accent_at_the_end(write, encoding, rows, word):
    text = "x,y\n" + "1,a\n2,a\n" * rows + f"3,{word}\n"
    assert set(read_table(write(text, encoding)).class_names) == {"a", word}


@pytest.mark.parametrize("word", ["é", "½", "€"])
def test_a_lone_accent_is_western(write, word):
    text = "x,y\n" + "1,a\n2,a\n" * 3000 + f"3,{word}\n"
    assert set(read_table(write(text, "cp1252")).class_names) == {"a", word}


@pytest.mark.parametrize(
    ("encoding", "labels"), [("cp1257", "ābols a"), ("mac_roman", "âge refusé")]
)
def test_a_code_page_that_cannot_be_told_is_asked_for(write, encoding, labels):
    path = write(table("x,y", labels, 6), encoding)
    with pytest.raises(DataError, match="cannot be told.*--encoding"):
        read_table(path)
    assert set(read_table(path, encoding=encoding).class_names) == set(labels.split())


@pytest.mark.parametrize("rows", [6, 150])
@pytest.mark.parametrize(
    ("encoding", "header", "labels"),
    [
        ("cp1250", "délka,třída", "kočka pes kůň"),
        ("cp1252", "größe (€),espèce", "chat maïs"),
        ("cp1252", "x,y", "año niño señal"),
        ("cp1251", "x,y", "да нет"),
        ("cp1253", "x,y", "ναι όχι"),
        ("cp1254", "x,y", "evet hayır"),
        ("cp1257", "ilgis,rūšis", "katė šuo"),
        ("cp932", "x,y", "はい いいえ"),
    ],
)
def test_a_few_words_are_enough(write, encoding, header, labels, rows):
    found = read_table(write(table(header, labels, rows), encoding))
    assert found.layout == header.split(",") and set(found.class_names) == set(labels.split())


def test_a_named_code_page_is_used_or_refused(write):
    path = write(table("größe,y", "a b", 6), "cp850")
    encoding = TableEncoding.fit(read_table(path, encoding="cp850"))
    assert encoding.layout == ["größe", "y"] and len(encoding.read(path, encoding="cp850")) == 6
    for wrong in "utf-8", "klingon", "hex":
        with pytest.raises(DataError, match=f"cannot be read with '{wrong}'"):
            read_table(path, encoding=wrong)
