"""Sending messages through Apprise. They wait in an outbox until each address has had them.

The addresses are secrets: only their hashes are stored, and only their kinds are logged.
"""

import hashlib
import logging
import re
import sqlite3
from collections.abc import Sequence
from typing import Any

from summarizer.errors import UsageError, missing_extra
from summarizer.render.phrases import printable

log = logging.getLogger("summarizer")

# What chat services would turn into a mention, a tag or a disguised link.
_LIVE_MARKUP = re.compile(r"<(?=[^\s\d=])|@(?=everyone|here|channel|all\b)|\](?=\()")


class Notifier:
    def __init__(self, urls: Sequence[str]) -> None:
        self._services: dict[str, Any] = {}
        if not urls:
            return
        try:
            import apprise
        except ImportError:
            raise UsageError(f"notify is set; {missing_extra('notify')}") from None
        logging.getLogger("apprise").disabled = True  # Its lines quote the addresses.
        for number, url in enumerate(urls, 1):
            sender = apprise.Apprise()
            if not sender.add(url):
                raise UsageError(
                    f"notify: address {number} is not an Apprise URL, such as mailto://… or slack://…"
                )
            for service in sender:
                service.overflow_mode = apprise.OverflowMode.SPLIT  # The default cuts a long message short.
            self._services[hashlib.sha256(url.encode()).hexdigest()[:16]] = sender

    def post(self, db: sqlite3.Connection, title: str, body: str) -> None:
        if self._services:
            text = _LIVE_MARKUP.sub(r"\g<0> ", printable(body))
            db.execute("INSERT INTO outbox (title, body, sent_to) VALUES (?, ?, '')", (title, text))

    def send(self, db: sqlite3.Connection) -> None:
        """Oldest first. An address that fails gets nothing more in this run."""
        failing: set[str] = set()
        messages = db.execute("SELECT number, title, body, sent_to FROM outbox ORDER BY number").fetchall()
        for number, title, body, sent_to in messages if self._services else ():
            for position, (address, sender) in enumerate(self._services.items(), 1):
                if address in sent_to or address in failing:
                    continue
                if sender.notify(body, title, body_format="text"):
                    db.execute(
                        "UPDATE outbox SET sent_to = sent_to || ' ' || ? WHERE number = ?", (address, number)
                    )
                    db.commit()
                    sent_to += f" {address}"
                else:
                    failing.add(address)
                    kind = sender[0].service_name
                    log.error(
                        "could not send a message to address %d (%s); the next run tries again",
                        position,
                        kind,
                    )
            if all(address in sent_to for address in self._services):
                db.execute("DELETE FROM outbox WHERE number = ?", (number,))
                db.commit()
