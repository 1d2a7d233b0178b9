"""The parameters that a server takes, guessed from the model's name and corrected by its refusals."""

import re
from typing import Any

from summarizer.asking import Request
from summarizer.models.endpoint import Endpoint
from summarizer.settings import Settings

_OPENAI_REASONER = re.compile(r"(?:gpt-(?:[5-9]|\d\d(?!-turbo))|o\d)")
_TEMPERATURE = 0.2


class Dialect:
    def __init__(self, settings: Settings, endpoint: Endpoint) -> None:
        self._settings = settings
        name = settings.model.rpartition("/")[2]
        reasons = bool(_OPENAI_REASONER.match(name))
        # Ollama ignores max_completion_tokens without a word, while OpenAI refuses max_tokens aloud.
        hosted = endpoint.is_openai or endpoint.host.endswith(".azure.com")
        self._cap_names = ["max_tokens", "max_completion_tokens"]
        if hosted or (reasons and name == settings.model):
            self._cap_names.reverse()
        self._efforts = ["low"] if re.match(r"o\d|gpt-oss", name) else ["none", "minimal", "low"]
        self._reasons = reasons or name.startswith("gpt-oss")
        self._temperatures = [] if reasons else [_TEMPERATURE]

    def body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {"model": self._settings.model, "messages": request.messages}
        body[self._cap_names[0]] = request.max_tokens
        if self._temperatures:
            body["temperature"] = self._temperatures[0]
        if self._reasons and self._efforts:
            body["reasoning_effort"] = self._efforts[0]
        return body | self._settings.extra_body

    def saw_thinking(self) -> None:
        self._reasons = True

    def adapt(self, sent: dict[str, Any], error: str) -> bool:
        """Give up the parameter of ours that `error` names. False if there is none."""
        if re.search(r"too large|at most|less than|exceed", error) and "max_" in error:
            return False  # The name was understood; the value is the trouble.
        for name, mention, choices in (
            ("temperature", "temperature", self._temperatures),
            ("reasoning_effort", "effort|think", self._efforts),
        ):
            if name in sent and name not in self._settings.extra_body and re.search(mention, error):
                if sent[name] in choices:
                    choices.remove(sent[name])
                return True
        cap_name = "max_tokens" if "max_tokens" in sent else "max_completion_tokens"
        if cap_name in error and self._cap_names != [cap_name]:
            self._cap_names = [name for name in self._cap_names if name != cap_name]
            return True
        return False
