"""Finding the tensors of an ONNX model whose values ONNX Runtime would fetch from a file.

The `onnx` package is needed only to train, and is slow to import. So this walks the protocol
buffer's wire format, with the field numbers of ``onnx.proto``.
"""

from collections import Counter
from collections.abc import Collection, Iterator

SUPPLIED_LOCATION = "weights"  # what our graphs say of a tensor that comes beside them

# Every way from a model to a tensor: for each kind of message, the kinds in its fields.
_CHILDREN = {
    "model": {7: "main graph", 20: "training", 25: "function"},
    "main graph": {1: "node", 5: "initializer", 15: "sparse tensor"},
    "graph": {1: "node", 5: "tensor", 15: "sparse tensor"},
    "training": {1: "graph", 2: "graph"},
    "function": {7: "node", 11: "attribute"},
    "node": {5: "attribute"},
    "attribute": {
        5: "tensor",
        6: "graph",
        10: "tensor",
        11: "graph",
        22: "sparse tensor",
        23: "sparse tensor",
    },
    "sparse tensor": {1: "tensor", 2: "tensor"},
}
_NAME, _EXTERNAL_DATA = 8, 13  # fields of a tensor
_KEY, _VALUE = 1, 2  # fields of an entry in its external data
_LOCATION = b"location"  # the key of the file's name

_VARINT, _LENGTH_DELIMITED = 0, 2  # wire types
_FIXED_SIZES = {1: 8, 5: 4}
_DEEPEST = 100  # protobuf's own limit


def check_self_contained(model: bytes, supplied: Collection[str]) -> None:
    """Refuse a model that names a file for any tensor, however deeply that is nested.

    Parameters
    ----------
    model : bytes
        A serialised ONNX model.
    supplied : collection of str
        Initializers of the main graph whose values the caller gives to ONNX Runtime. Only these
        may be external, and only at `SUPPLIED_LOCATION`.

    Raises
    ------
    ValueError
        If it names a file, or cannot be walked.
    """
    seen: Counter[str] = Counter()
    pending = [("model", model, 0)]
    while pending:
        kind, message, depth = pending.pop()
        if depth > _DEEPEST:
            raise ValueError("its graphs are nested too deeply")
        if kind in _CHILDREN:
            for number, child in _fields(message):
                child_kind = _CHILDREN[kind].get(number)
                # Keys are stored as plain text, so most of a graph need not be walked.
                if child_kind and _LOCATION in child:
                    pending.append((child_kind, child, depth + 1))
            continue

        fields = list(_fields(message))
        name = dict(fields).get(_NAME, b"").decode(errors="replace")
        entries = [dict(_fields(entry)) for number, entry in fields if number == _EXTERNAL_DATA]
        files = [entry.get(_VALUE) for entry in entries if entry.get(_KEY) == _LOCATION]
        if not files:
            continue
        seen[name] += 1
        is_supplied = kind == "initializer" and name in supplied and seen[name] == 1
        if not is_supplied or files != [SUPPLIED_LOCATION.encode()]:
            raise ValueError(
                f"its tensor {name!r} is kept in another file; save the net as one file"
            )


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the number and contents of each field that holds text or a message."""
    position = 0
    while position < len(message):
        tag, position = _varint(message, position)
        number, wire_type = divmod(tag, 8)
        if tag >= 2**32:  # protobuf would drop the top bits, and so see another field
            raise ValueError("it is not a protocol buffer")
        if wire_type == _VARINT:
            _, position = _varint(message, position)
        elif wire_type in _FIXED_SIZES:
            position += _FIXED_SIZES[wire_type]
        elif wire_type == _LENGTH_DELIMITED:
            size, start = _varint(message, position)
            position = start + size
            yield number, message[start:position]
        else:
            raise ValueError("it is not a protocol buffer")
    if position > len(message):
        raise ValueError("it is cut off, or not a protocol buffer")


def _varint(message: bytes, position: int) -> tuple[int, int]:
    """Return the number that starts at a position, and the position after it."""
    value = 0
    for index, byte in enumerate(message[position : position + 10]):
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return value, position + index + 1
    raise ValueError("it is cut off, or not a protocol buffer")
