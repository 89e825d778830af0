import codecs

import pytest

from segmenter import Page, SegmenterError

POLISH = "Żółta łódź płynie wzdłuż brzegu"
RUSSIAN = "Медный самовар из Тулы, сделанный в прошлом веке для большой семьи"


def meta(label):
    return f'<meta charset="{label}">'


@pytest.mark.parametrize(
    ("data", "content_type", "text"),
    [
        (codecs.BOM_UTF8 + POLISH.encode(), "text/html; charset=iso-8859-2", POLISH),
        ((meta("utf-8") + POLISH).encode("iso-8859-2"), 'text/html; charset="ISO-8859-2"', POLISH),
        ((meta("iso-8859-2") + POLISH).encode("iso-8859-2"), "text/html; charset=nonsense", POLISH),
        (f"<!-- {meta('koi8-r')} -->{meta('cp1250')}{POLISH}".encode("cp1250"), "", POLISH),
        (f"<script>{'x;' * 3000}</script>{meta('cp1250')}{POLISH}".encode("cp1250"), "", POLISH),
        ('<?xml version="1.0" encoding="ISO-8859-15"?><p>Größe 5 €'.encode("iso-8859-15"), "", "Größe 5 €"),
        ((meta("latin1") + "“Œuvre” 5 €").encode("cp1252"), "", "“Œuvre” 5 €"),
        ((meta("gb2312") + "朱镕基 喆").encode("gbk"), "", "朱镕基 喆"),
        ((meta("Shift_JIS") + "①髙橋").encode("cp932"), "", "①髙橋"),
        ((meta("utf-16") + POLISH).encode(), "", POLISH),
        ((meta("base64") + POLISH).encode(), "", POLISH),
        (f"<p>{POLISH}".encode("utf-16"), "", POLISH),
        (meta("euc-jp").encode() + b"\xad\xa1\xc5\xec", "", "①東"),
        ((meta("gbk") + "€ 𠮷").encode("gb18030"), "", "€ 𠮷"),
        (f"<p>{POLISH}".encode(), "", POLISH),
        (f"<p>{POLISH}".encode() + b"\xff", "text/html; charset=utf-8", POLISH + "\ufffd"),
        (f"<p>{RUSSIAN}".encode("cp1251"), "", RUSSIAN),
        ("<p>Crème brûlée, £4".encode("cp1252"), "", "Crème brûlée, £4"),
        (b"<p>Pen\0ding</p>\0", "", "Pending"),
    ],
)
def test_the_text_is_what_a_browser_shows(data, content_type, text):
    assert Page(data, content_type=content_type).text() == text


@pytest.mark.parametrize("name", ["koi8-r", "koi8_r", "windows-1251", "cp855", "utf-16-be"])
def test_the_users_encoding_beats_all(name):
    data = (meta("utf-8") + RUSSIAN).encode(name)
    assert Page(data, content_type="text/html; charset=utf-8", encoding=name).text() == RUSSIAN


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b" \n", {}, "is empty"),
        ("", {}, "is empty"),
        (b"%PDF-1.7 ...", {}, "is a PDF"),
        (b"RIFF", {"content_type": "image/webp"}, "image/webp"),
        (b'[{"title": "Salt', {}, "not valid JSON"),
        (b'{"log": {"version": "1.2", "entries": []}}', {}, "a HAR file"),
        (b"From: <Saved by Blink>\r\nContent-Type: multipart/related;\r\n\r\n<p>", {}, "an MHTML file with no page"),
        (b"<p>", {"encoding": "klingon"}, "unknown encoding"),
        (b"<p>", {"encoding": "base64"}, "unknown encoding"),
        (42, {}, "not from int"),
    ],
)
def test_what_is_no_page_is_refused_by_name(content, options, cause):
    with pytest.raises(SegmenterError, match=cause):
        Page(content, **options)
