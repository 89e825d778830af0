"""Parquet."""

from __future__ import annotations

from datetime import date, datetime
from itertools import islice
from pathlib import Path

from segmenter.output.table import Table

_TYPES = {str: "string", int: "int64", float: "float64", date: "date32", datetime: "timestamp[us]"}
_GROUP = 10_000  # rows


def write_parquet(table: Table, path: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    kinds = (pyarrow.type_for_alias(_TYPES[table.types.get(name, str)]) for name in table.header)
    schema = pyarrow.schema(list(zip(table.header, kinds, strict=True)))
    rows = iter(table)
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while group := list(islice(rows, _GROUP)):
            writer.write_table(pyarrow.table([list(column) for column in zip(*group, strict=True)], schema=schema))
