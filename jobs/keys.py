"""The keys that stored things are found by."""

import hashlib
import json


def key_of(*parts: object, length: int = 40) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:length]
