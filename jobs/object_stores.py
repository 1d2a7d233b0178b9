"""Object stores, through fsspec. Credentials come from the environment, as each store's own tools expect."""

import logging
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from summarizer.errors import UsageError, missing_extra


class StoredObject(NamedTuple):
    path: str
    size: int
    # None where the store says nothing that would show a change.
    stamp: str | None


def is_url(location: str) -> bool:
    return "://" in location


def open_store(url: str) -> tuple[Any, str]:
    """The file system and the path in it."""
    if urlsplit(url).password:
        raise UsageError(
            "a URL with a password would be written to results; use the store's environment variables"
        )
    try:
        import fsspec

        # Listings are never cached: they would be stale for a scheduler, and huge for a large bucket.
        files, path = fsspec.core.url_to_fs(url, use_listings_cache=False)
    except ImportError as error:
        remedy = missing_extra("s3") if url.startswith("s3") or error.name == "fsspec" else str(error)
        raise UsageError(f"{url} needs more packages; {remedy}") from None
    except ValueError as error:
        raise UsageError(f"{url}: {error}") from None
    logging.getLogger("aiobotocore").setLevel(logging.ERROR)
    return files, path.rstrip("/")


def objects_under(files: Any, folder: str) -> Iterator[StoredObject]:
    """A page at a time, where the store allows it."""
    if "s3" not in files.protocol:
        for _, _, found in files.walk(folder, detail=True, on_error="raise"):
            yield from (described(found[name]) for name in sorted(found))
        return
    # fsspec's own listing would hold a whole folder in memory.
    bucket, _, prefix = f"{folder}/".partition("/")
    position: dict[str, str] = {}
    while True:
        page = files.call_s3("list_objects_v2", Bucket=bucket, Prefix=prefix, **position)
        for item in page.get("Contents", []):
            if not item["Key"].endswith("/"):
                yield described({**item, "name": f"{bucket}/{item['Key']}", "size": item["Size"]})
        if not page.get("IsTruncated"):
            return
        position = {"ContinuationToken": page["NextContinuationToken"]}


def described(info: dict[str, Any]) -> StoredObject:
    marks = (info.get(name) for name in ("ETag", "etag", "LastModified", "last_modified", "mtime"))
    mark = next((each for each in marks if str(each or "").strip('"')), None)
    return StoredObject(info["name"], info["size"] or 0, mark and f"{info['size']} {mark}")
