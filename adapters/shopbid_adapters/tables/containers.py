"""A file's bytes, unpacked and within the size limits. Files are told apart by content, never by name."""

import gzip
import io
import zipfile
import zlib
from pathlib import Path
from typing import Literal

from shopbid.errors import InputError

MAX_BYTES = 2 * 2**30
MAX_WORKBOOK_BYTES = 512 * 2**20
HALF_WRITTEN = "it looks half-written; wait until it is complete, or download it again"

Kind = Literal["text", "workbook", "parquet", "xml"]

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_BEFORE_XML = b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n"


def read_contents(path: Path) -> tuple[Kind, bytes]:
    try:
        check_size(path, path.stat().st_size)
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = _gunzipped(path, data)
        if data.startswith(b"PK\x03\x04"):
            data = _unzipped(path, data)
    except EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile:
        raise InputError(f"{path} cannot be unpacked: {HALF_WRITTEN}") from None
    except OSError as error:
        raise unreadable(path, error) from None
    if not data:
        raise InputError(f"{path} is empty: {HALF_WRITTEN}")
    if data.startswith((b"PK\x03\x04", _OLD_EXCEL)):
        return "workbook", data
    if data.startswith(b"PAR1"):
        return "parquet", data
    return "xml" if data[:1024].lstrip(_BEFORE_XML).startswith(b"<") else "text", data


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"cannot read {path}: {error.strerror}; check the path and its permissions")


def check_size(path: Path, size: int, limit: int | None = None) -> None:
    if size > (limit := limit or MAX_BYTES):
        raise InputError(
            f"{path} holds more than the limit of {limit // 2**20:,} MiB; "
            "leave out the columns that shopbid does not read, or split it into smaller CSV files"
        )


def _gunzipped(path: Path, packed: bytes) -> bytes:
    # The size in gzip's trailer wraps at 4 GiB, and is noise in a file that was cut off.
    unpacked = io.BytesIO()
    with gzip.open(io.BytesIO(packed)) as stream:
        while block := stream.read(2**24):
            check_size(path, unpacked.tell() + len(block))
            unpacked.write(block)
    return unpacked.getvalue()


def _unzipped(path: Path, packed: bytes) -> bytes:
    """The one file in an archive. A workbook is an archive too, and stays as it is."""
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            check_size(path, sum(member.file_size for member in archive.infolist()), MAX_WORKBOOK_BYTES)
            return packed
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not Path(member.filename).name.startswith(".")
        ]
        if len(members) != 1:
            raise InputError(f"{path} is an archive of {len(members)} files; unpack it")
        check_size(path, members[0].file_size)
        try:
            data = archive.read(members[0])
        except RuntimeError:
            raise InputError(f"{path} is encrypted or packed in an unusual way; unpack it") from None
    if data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(data)) as workbook:
            check_size(path, sum(member.file_size for member in workbook.infolist()), MAX_WORKBOOK_BYTES)
    return data
