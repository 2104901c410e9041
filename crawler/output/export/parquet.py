"""Rows as Parquet, with the same column types whatever a job happens to hold."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Any, BinaryIO

from crawler.output.export.tables import Columns, Row, surveyed
from models.errors import FocusError, MissingExtraError

_ROW_GROUP = 2_000


def write_parquet(rows: Iterable[Row], columns: Columns, file: BinaryIO) -> int:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError as error:
        raise MissingExtraError("Parquet", "parquet") from error
    count = 0
    with surveyed(rows, columns) as (kinds, again):
        schema = pa.schema(
            (name, _column_type(pa, name, seen or {columns.get(name, str)}, name in columns))
            for name, seen in kinds.items()
        )
        texts = [field.name for field in schema if field.type == pa.string()]
        with pq.ParquetWriter(file, schema, compression="zstd") as writer:
            while batch := list(islice(again, _ROW_GROUP)):
                batch = [{**row, **{n: _as_text(row.get(n)) for n in texts}} for row in batch]
                try:
                    writer.write_table(pa.Table.from_pylist(batch, schema))
                except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
                    raise FocusError(f"The items do not fit a Parquet table ({error}).") from error
                count += len(batch)
    return count


def _column_type(pa: Any, name: str, kinds: set[type], is_ours: bool) -> Any:
    """Return a column's Arrow type. Values of no fixed shape, like JSON-LD, become JSON text."""
    text, texts = pa.string(), pa.list_(pa.string())
    line = {"text": text, "xpath": text, "rule": text, "group": pa.int64(), "links": texts}
    nested = {
        "objects": pa.list_(pa.struct(line)),
        "votes": pa.map_(text, pa.float64()),
        **dict.fromkeys(["links", "lines", "headings", "opt_outs"], texts),
    }
    if is_ours and name in nested and kinds <= {list, dict}:
        return nested[name]
    if kinds == {bool}:
        return pa.bool_()
    if kinds <= {int, float}:
        return pa.float64() if float in kinds else pa.int64()
    return text


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)
