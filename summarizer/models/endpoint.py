"""Which server gets the requests, and which key it may see."""

import io
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from dotenv import dotenv_values

from summarizer.errors import DocumentError, UsageError
from summarizer.readers import load_file
from summarizer.readers.text import decode
from summarizer.settings import Settings, check_base_url

OPENAI_URL = "https://api.openai.com/v1"


def environment(folder: Path) -> dict[str, str]:
    """The folder's .env under the real environment. Empty values count as unset, and os.environ is left be."""
    return {**read_dotenv(folder), **{name: value for name, value in os.environ.items() if value.strip()}}


def read_dotenv(folder: Path) -> dict[str, str]:
    path = folder / ".env"
    if not path.is_file():
        return {}
    try:
        values = dotenv_values(stream=io.StringIO(decode(load_file(path))), interpolate=False)
    except DocumentError as error:
        raise UsageError(f"{path}: {error}") from None
    return {name.upper(): value for name, value in values.items() if value and value.strip()}


@dataclass(frozen=True)
class Endpoint:
    url: str
    key_name: str
    key: str = field(repr=False)

    @classmethod
    def of(cls, settings: Settings, variables: Mapping[str, str]) -> "Endpoint":
        try:
            openai_url = check_base_url(variables.get("OPENAI_BASE_URL", OPENAI_URL))
        except ValueError as error:
            raise UsageError(f"OPENAI_BASE_URL: {error}") from None
        url = settings.base_url or openai_url
        key_name = "OPENAI_API_KEY" if url in (OPENAI_URL, openai_url) else "SUMMARIZER_API_KEY"
        key = variables.get(key_name, "").strip()
        if not re.fullmatch(r"[!-~]*", key):
            raise UsageError(f"{key_name} holds a space or a character that no key has; paste it again")
        return cls(url, key_name, key)

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def is_openai(self) -> bool:
        return self.host == "api.openai.com"

    @property
    def is_loopback(self) -> bool:
        return bool(re.fullmatch(r"localhost|::1|0\.0\.0\.0|127(\.\d+){3}", self.host))

    def redact(self, text: str) -> str:
        """Servers echo keys in errors, whole or with the middle starred. A very short key is a placeholder."""
        text = text.replace(self.key, "[key]") if len(self.key) >= 8 else text
        return re.sub(r"\bsk-[\w-]*\*{3,}\w*", "[key]", text)
