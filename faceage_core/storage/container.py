"""Model files: a zip of `header.json` and NumPy arrays. Reading one runs no pickle."""

import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faceage_core.io.outputs import written_whole

FORMAT_VERSION = 4
LARGEST_MODEL = 2**31  # bytes, unpacked


def write_model_file(
    path: str | os.PathLike[str],
    header: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
    compress: bool = True,
) -> None:
    """Write the file whole, or leave what was there."""
    path = Path(path)
    _check_size(path, sum(array.nbytes + 1024 for array in arrays.values()))
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with written_whole(path) as partial, zipfile.ZipFile(partial, "w", method) as archive:
        with archive.open("header.json", "w") as member:
            member.write(json.dumps({"format": FORMAT_VERSION, **header}).encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)


def read_model_file(path: str | os.PathLike[str]) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """Return the header and the arrays by name."""
    with open(path, "rb") as file:
        with _damage_reported(path):
            archive = zipfile.ZipFile(file)
        _check_size(path, sum(member.file_size for member in archive.infolist()))
        with _damage_reported(path):
            header = json.loads(archive.read("header.json"))
            version = int(header["format"])
        if version > FORMAT_VERSION:
            raise ValueError(
                f"{path} has format {version}, and this release reads up to {FORMAT_VERSION};"
                " upgrade faceage-core"
            )
        with _damage_reported(path):
            return header, {
                name.removesuffix(".npy"): np.load(BytesIO(archive.read(name)), allow_pickle=False)
                for name in archive.namelist()
                if name.endswith(".npy")
            }


@contextmanager
def _damage_reported(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zipfile, zlib, json and NumPy raise a dozen kinds between them
        raise ValueError(f"{path} is damaged, or is not a faceage model: {error}") from error


def _check_size(path: str | os.PathLike[str], size: int) -> None:
    if size > LARGEST_MODEL:
        raise ValueError(f"{path} holds {size:,} bytes; a model may hold {LARGEST_MODEL:,}")
