"""Feed formats in which crawled text stays text."""

import json
from collections.abc import Mapping
from typing import Any

from scrapy import Field
from scrapy.exporters import CsvItemExporter, XmlItemExporter

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def as_cell(value: Any) -> Any:
    """Return a value for a CSV cell: lists as JSON, and formulas with a leading apostrophe."""
    if isinstance(value, list | tuple | Mapping):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


class SafeCsvItemExporter(CsvItemExporter):
    """Writes CSV that a spreadsheet can open without running anything."""

    def serialize_field(self, field: Mapping[str, Any] | Field, name: str, value: Any) -> Any:
        return as_cell(field["serializer"](value) if "serializer" in field else value)


class SafeXmlItemExporter(XmlItemExporter):
    """Writes JSON-LD and votes as text, since their keys would become element names."""

    def serialize_field(self, field: Mapping[str, Any] | Field, name: str, value: Any) -> Any:
        if name in ("structured", "votes"):
            return json.dumps(value)
        return super().serialize_field(field, name, value)
