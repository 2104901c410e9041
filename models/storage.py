"""Learned state as bytes: a zip of one JSON document and its arrays. Loading runs no code."""

import io
import json
import zipfile
import zlib
from typing import Any

import msgspec
import numpy as np

from models.errors import FocusError

State = dict[str, Any]
"""JSON values, NumPy arrays and msgspec structs, nested at will."""

_DOCUMENT = "state.json"
_ARRAY = "$array"


def pack(state: State, *, compress: bool = False) -> bytes:
    """Return the state as bytes. Equal states give equal bytes."""
    buffer = io.BytesIO()
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(buffer, "w") as archive:

        def set_aside(value: object) -> object:
            if isinstance(value, msgspec.Struct):
                fields = msgspec.structs.fields(value)
                return {field.encode_name: getattr(value, field.name) for field in fields}
            if isinstance(value, np.generic):
                return value.item()
            if not isinstance(value, np.ndarray):
                raise TypeError(f"cannot store a {type(value).__name__}")
            name, content = f"{len(archive.filelist)}.npy", io.BytesIO()
            np.save(content, value, allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(name), content.getbuffer(), method)
            return {_ARRAY: name}

        document = json.dumps(state, default=set_aside)
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), document, method)
    return buffer.getvalue()


def unpack(data: bytes, what: str = "The stored state") -> State:
    """Return the packed state, with tuples as lists and structs as dictionaries.

    `what` names the data in an error.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:

            def fetch_back(value: dict[str, Any]) -> object:
                if value.keys() != {_ARRAY}:
                    return value
                return np.load(io.BytesIO(archive.read(value[_ARRAY])), allow_pickle=False)

            state: State = json.loads(archive.read(_DOCUMENT), object_hook=fetch_back)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError) as error:
        raise FocusError(f"{what} is damaged ({error}).") from error
    return state


def check_format(found: int, newest: int, what: str) -> None:
    """Raise `FocusError` if `what` has a later format than this release can read."""
    if found > newest:
        raise FocusError(
            f"{what} has format {found}, from a newer version. This release reads up to "
            f"{newest}: upgrade the crawler."
        )
