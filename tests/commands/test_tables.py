"""`--tables` on the command line."""

import pytest
from permits import notices, site, table

from segmenter.commands import main


@pytest.fixture
def server(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return serve(site([2, 1, 3, 0], in_record=lambda rows: f"<h4>Paid</h4>{table(rows)}", aside=notices())[0])


def status(*words):
    with pytest.raises(SystemExit) as end:
        main(["extract", *words])
    return end.value.code


def test_each_table_is_written_reported_and_summed_up(server, tmp_path, capsys):
    assert status(f"{server.url}/permits", "--tables", "-o", "out.csv", "--report", "report.html") == 0
    assert {path.name for path in tmp_path.glob("*.csv")} == {"out.csv", "out.paid.csv", "out.public_notices.csv"}
    assert "6 records in the table paid, inside records" in capsys.readouterr().err
    assert "<h2>The table public_notices</h2>" in (tmp_path / "report.html").read_text("utf-8")


def test_standard_output_is_refused_before_any_request(server, capsys):
    assert (status(f"{server.url}/permits", "--tables"), server.log) == (2, [])
    assert "-o NAME.csv" in capsys.readouterr().err
