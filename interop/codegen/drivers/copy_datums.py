"""Reads datums into the classes of the package `generated` with fastavro, and writes them back."""

import importlib
import io
import json
import pkgutil
import sys
from typing import Any

import fastavro
import generated
from generated import _avro as runtime


def copy(cls: Any, writer: Any, datum: str) -> str:
    reader, out = json.loads(cls.SCHEMA), io.BytesIO()
    if datum == "default":
        value = cls()
    else:
        stream = io.BytesIO(bytes.fromhex(datum))
        data = fastavro.schemaless_reader(stream, writer, reader, return_named_type=True)
        value = cls.from_dict(data) if hasattr(cls, "from_dict") else cls(runtime._stored(data))
    plain = value.to_dict() if hasattr(cls, "from_dict") else getattr(value, "value", value)
    fastavro.schemaless_writer(out, reader, plain)
    return out.getvalue().hex()


def main() -> None:
    del fastavro.read.LOGICAL_READERS["fixed-duration"]
    for module in pkgutil.walk_packages(generated.__path__, "generated."):
        importlib.import_module(module.name)
    for line in sys.stdin:
        name, writer, datums = line.removesuffix("\n").split("\t")
        cls = runtime._classes[name]
        print(cls.SCHEMA, ",".join(copy(cls, json.loads(writer), it) for it in datums.split(",")), sep="\t")


main()
