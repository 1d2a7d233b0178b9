"""When a job is due. Time is an argument."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from cronsim import CronSim, CronSimError

from jobs.clock import zone_named
from jobs.settings import Job
from summarizer.errors import UsageError

_NAMED = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_EXAMPLE = 'give five cron fields, as in "0 7 * * 1-5", or @daily'


@dataclass(frozen=True)
class Cron:
    """A set time that the clocks skip comes at the change, and one that they repeat comes the first time."""

    expression: str
    zone: tzinfo

    @classmethod
    def of(cls, job: Job) -> "Cron":
        if not job.schedule:
            raise UsageError(f"schedule is not set; {_EXAMPLE}")
        expression = " ".join(job.schedule.lower().split())
        cron = cls(_NAMED.get(expression, expression), zone_named(job.timezone))
        try:
            if len(cron.expression.split()) != 5:
                raise CronSimError("Wrong number of fields")
            next(cron.times_after(datetime.now(UTC)))
        except (CronSimError, StopIteration) as error:
            raise UsageError(
                f"schedule {job.schedule!r}: {str(error).lower() or 'it never comes'}; {_EXAMPLE}"
            ) from None
        return cron

    def times_after(self, moment: datetime) -> Iterator[datetime]:
        # In UTC, as times of one zone compare by the clock's face, even in the hour that it repeats.
        times = CronSim(self.expression, moment.astimezone(self.zone))
        return (each for each in times if each.astimezone(UTC) > moment.astimezone(UTC))
