"""The members of zip, tar and gzip files, read in place. Nothing is unpacked to disk."""

import gzip
import io
import re
import tarfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import IO, cast

from jobs.inputs.entry import Entry
from summarizer.errors import DocumentError, NotADocument

ARCHIVE = re.compile(r"\.(?:zip|tar|tgz|tbz2|txz|tar\.(?:gz|bz2|xz))$", re.IGNORECASE)
MAX_NESTING = 3
_LEAST_ALLOWANCE_BYTES = 2**30
_MAX_EXPANSION = 200


class Allowance:
    """What one archive, with all those inside it, may unpack to."""

    def __init__(self, archive_bytes: int) -> None:
        self._left = max(_LEAST_ALLOWANCE_BYTES, _MAX_EXPANSION * archive_bytes)

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise DocumentError(
                f"it unpacks to over 1 GB and over {_MAX_EXPANSION} times its size; unpack it yourself"
            )


def gunzipped(entry: Entry) -> Entry:
    def open_stream() -> IO[bytes]:
        stream = gzip.GzipFile(fileobj=(packed := entry.open()))
        stream.myfileobj = cast(io.FileIO, packed)  # So that closing it closes both.
        return cast(IO[bytes], stream)

    return replace(entry, open=open_stream)


def members(archive: Entry, allowance: Allowance) -> Iterator[Entry]:
    seen: Counter[str] = Counter()
    is_inner = archive.source != archive.origin
    # An archive inside another cannot be sought in cheaply.
    with io.BytesIO(archive.load()) if is_inner else archive.open() as stream:
        read = _zip_members if archive.name.lower().endswith(".zip") else _tar_members
        for member in read(archive, stream, allowance):
            seen[member.source] += 1
            count = seen[member.source]
            yield member if count == 1 else replace(member, source=f"{member.source}\t{count}")


def _zip_members(archive: Entry, stream: IO[bytes], allowance: Allowance) -> Iterator[Entry]:
    with zipfile.ZipFile(stream) as files:
        allowance.spend(sum(info.file_size for info in files.infolist()))
        for info in files.infolist():
            stamp = f"{info.file_size} {info.CRC} {info.date_time}"
            name = info.filename.replace("\\", "/")
            member = archive.inner(
                "!", name, open=partial(files.open, info), size=info.file_size, stamp=stamp
            )
            if info.flag_bits & 1:
                yield member.with_problem(DocumentError("it is protected by a password; unpack it yourself"))
            elif not name.endswith("/"):
                yield member


def _tar_members(archive: Entry, stream: IO[bytes], allowance: Allowance) -> Iterator[Entry]:
    with tarfile.open(fileobj=stream, mode="r:*") as files:
        while info := files.next():
            files.members.clear()  # type: ignore[attr-defined]  # tarfile would remember every header.
            allowance.spend(info.size + tarfile.BLOCKSIZE)
            member = archive.inner("!", info.name.removeprefix("./"), size=info.size, stamp=archive.stamp)
            if info.isfile():
                yield replace(member, open=partial(files.extractfile, info))  # type: ignore[arg-type]
            elif not info.isdir():
                yield member.with_problem(NotADocument("it is a link or a device, not a file"))
        # tarfile takes a cut or garbled header for the archive's end, which is a block of zeros.
        files.fileobj.seek(files.offset)
        if files.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise DocumentError("it is damaged or cut short, so later members are missing")
