"""The writers of feeds and exports, in which crawled text stays text."""

import json
import re
from collections.abc import Mapping
from typing import Any

from scrapy import Field
from scrapy.exporters import (
    CsvItemExporter,
    JsonItemExporter,
    JsonLinesItemExporter,
    XmlItemExporter,
)
from scrapy.utils.serialize import ScrapyJSONEncoder

_FORMULA = re.compile(r"[\s\x00-\x1f]*[=+\-@＝＋－＠]")  # an import may drop control characters
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Utf8Encoder(ScrapyJSONEncoder):
    """Replaces halves of surrogate pairs, which no reader of UTF-8 accepts."""

    def encode(self, o: Any) -> str:
        return super().encode(o).encode(errors="replace").decode()


class SafeJsonLinesItemExporter(JsonLinesItemExporter):
    """Writes JSON Lines, whatever an item's text holds."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.encoder = Utf8Encoder(**self._kwargs)


class SafeJsonItemExporter(JsonItemExporter):
    """Writes a JSON array, whatever an item's text holds."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.encoder = Utf8Encoder(**self._kwargs)


def as_cell(value: Any) -> Any:
    """Return a value for a CSV cell: lists as JSON, and formulas with a leading apostrophe."""
    if isinstance(value, list | tuple | Mapping):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return value


class SafeCsvItemExporter(CsvItemExporter):
    """Writes CSV that a spreadsheet can open without running anything."""

    def __init__(self, *args: Any, errors: str = "replace", **kwargs: Any) -> None:
        super().__init__(*args, errors=errors, **kwargs)  # type: ignore[misc]

    def serialize_field(self, field: Mapping[str, Any] | Field, name: str, value: Any) -> Any:
        return as_cell(field["serializer"](value) if "serializer" in field else value)


class SafeXmlItemExporter(XmlItemExporter):
    """Writes JSON-LD and votes as text, since their keys would become element names."""

    def serialize_field(self, field: Mapping[str, Any] | Field, name: str, value: Any) -> Any:
        if name in ("structured", "votes"):
            return json.dumps(value)
        return _for_xml(super().serialize_field(field, name, value))


def _for_xml(value: Any) -> Any:
    """Return a value without the characters that XML cannot hold, even escaped."""
    if isinstance(value, Mapping):
        return {name: _for_xml(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_for_xml, value))
    return _NOT_IN_XML.sub(" ", value) if isinstance(value, str) else value
