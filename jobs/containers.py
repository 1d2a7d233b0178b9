"""Knowing that an archive or a file of records is unchanged, so that it need not be opened or downloaded."""

from collections.abc import Callable, Iterator

from jobs.inputs.entry import Entry
from jobs.keys import key_of
from jobs.ledger import Ledger
from jobs.settings import Job
from jobs.store import Row


class Containers:
    def __init__(self, job: Job, ledger: Ledger, report: Callable[[Row], None]) -> None:
        self._ledger = ledger
        self._db = ledger.store.db
        self._report = report
        self._settings = [ledger.recipe, job.include, job.exclude, job.text_field, job.id_field]

    def can_skip(self, container: Entry) -> bool:
        """If so, what it holds has been reported as it stands."""
        query = "SELECT run FROM containers WHERE origin = ? AND key = ?"
        found = (
            container.stamp and self._db.execute(query, (container.origin, self._key(container))).fetchone()
        )
        if not found:
            return False

        def rows() -> Iterator[Row]:
            return self._ledger.store.rows("origin = ? AND run >= ?", container.origin, found[0])

        if not any(rows()) or not all(map(self._ledger.stands, rows())):
            return False
        for row in rows():
            if row.run != self._ledger.run:
                self._report(self._ledger.carry_over(row))
        return True

    def opened(self, container: Entry) -> None:
        self._db.execute("DELETE FROM containers WHERE origin = ?", (container.origin,))

    def listed(self, container: Entry) -> None:
        """From this run on, the rows of this origin are all that it holds."""
        values = container.origin, self._key(container), self._ledger.run
        self._db.execute("REPLACE INTO containers VALUES (?, ?, ?)", values)

    def _key(self, container: Entry) -> str:
        return key_of(container.stamp, self._settings, length=20)
