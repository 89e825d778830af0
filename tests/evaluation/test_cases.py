import pytest

from segmenter import SegmenterError
from segmenter.evaluation.cases import load_cases


def test_a_case_with_no_version_is_version_one(tmp_path):
    (tmp_path / "gold.json").write_text('{"lists": [{"url": "u", "records": [{"text": "a", "other_texts": ["b"]}]}]}')
    assert load_cases([tmp_path])[0].lists[0].records[0].texts == ("a", "b")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "no labelled case"),
        ("{", "not valid JSON"),
        ("[]", "Expected `object`"),
        ("{}", "missing required field `lists`"),
        ('{"lists": []}', "names no list page"),
        ('{"lists": [{"url": "u", "records": [{"text": 1}]}]}', r"Expected `str`.*records\[0\].text"),
        ('{"version": 2}', "upgrade"),
    ],
)
def test_damaged_labels_are_named(tmp_path, text, cause):
    if text:
        (tmp_path / "gold.json").write_text(text)
    with pytest.raises(SegmenterError, match=cause):
        load_cases([tmp_path])
