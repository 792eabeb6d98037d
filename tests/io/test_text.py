"""Bytes give the same text wherever they are cut, and a pipe's text comes at once."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offpath import InputError, read_tracks
from offpath.io.origin import Origin
from offpath.io.settings import InputSettings
from offpath.io.text import as_utf8

WORDS = {
    "cp1252": ["café", "Fußgänger", "€", "°C", "µ", "±½"],
    "cp1251": ["кафе", "человек"],
    "shift_jis": ["歩行者", "車"],
}
UNICODE = ["utf_8", "utf_8_sig", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]


def pipe(stored=None, given=()):
    return Origin("pipe", InputSettings(encoding=stored), given)


@given(st.data(), st.sampled_from(list(WORDS)), st.sampled_from([None, *UNICODE]), st.booleans())
def test_text_is_the_same_wherever_it_is_cut(data, stored, unicode, live):
    words = [*sum(WORDS.values(), []), "\u2212", "🚗"] if unicode else WORDS[stored]  # noqa: RUF017
    labels = data.draw(st.lists(st.sampled_from(["walk", *words]), min_size=1, max_size=20))
    text = "id,label\n" + "".join(f"{number},{label}\n" for number, label in enumerate(labels))
    raw = text.encode(unicode or stored)
    cuts = sorted(data.draw(st.sets(st.integers(8, len(raw)), max_size=20)))
    chunks = [raw[a:b] for a, b in zip([0, *cuts], [*cuts, len(raw)], strict=True)]
    assert "".join(chunk.decode() for chunk in as_utf8(chunks, pipe(stored), live=live)) == text


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_a_line_is_handed_on_before_the_next_is_asked_for(encoding):
    lines, seen = ["id,label\n", "1,café\n", "2,walk\n"], []

    def chunks():
        sent = 0
        for count in range(1, 4):
            raw = "".join(lines[:count]).encode(encoding)
            yield raw[sent:]
            sent = len(raw)
            assert seen == lines[:count]

    for chunk in as_utf8(chunks(), pipe("cp1252"), live=True):
        seen.append(chunk.decode())


def test_a_garbled_byte_stops_a_file_but_not_a_stream():
    chunks = ["café\n".encode(), b"\xff\n", "café\n".encode()]
    assert b"".join(as_utf8(chunks, pipe(), live=True)).decode() == "café\n\ufffd\ncafé\n"
    with pytest.raises(InputError, match="pipe: the text is not all utf-8"):
        list(as_utf8(chunks, pipe()))


@pytest.mark.parametrize("encoding", ["utf_8", "cp1252"])
def test_an_accent_may_be_the_very_last_character(encoding):
    assert b"".join(as_utf8(["1,café".encode(encoding)], pipe("cp1252"))).decode() == "1,café"


def test_a_stored_encoding_yields_to_unicode_and_a_given_one_does_not(save):
    path = save("id,t,x,y,label\n1,0,0,0,café")
    stored = InputSettings(encoding="cp1252")
    assert read_tracks(path, settings=stored).attributes["label"][0] == "café"
    assert read_tracks(path, encoding="cp1252").attributes["label"][0] == "cafÃ©"
