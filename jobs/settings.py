"""A job's settings: those of a summary, and where documents come from and go."""

import re
from typing import Annotated, Literal

from pydantic import Field, field_validator

from summarizer.settings import ANY_CASE, Settings


class Job(Settings):
    inputs: list[str] = Field(
        [], description="Files, folders, globs, archives, JSON Lines, CSV and s3:// URLs."
    )
    out: str = Field("summaries", min_length=1, description="The folder or s3:// URL for results.")
    include: list[str] = Field([], description="Take only files that match, such as *.pdf.")
    exclude: list[str] = Field([], description="Leave out files and folders that match, such as drafts.")
    text_field: str = Field("text", description="The field or column that holds a record's text.")
    id_field: str = Field("id", description="The field or column that names a record.")
    workers: int | None = Field(
        None, gt=0, le=256, description="Processes that read and trace. Default: one a core, at most 8."
    )
    cluster: str | None = Field(
        None, description="A Dask scheduler, whose workers take the place of local ones."
    )
    state: str | None = Field(
        None,
        description="A local folder for the job database. Default: OUT/.summarizer, or ~/.local/state for a URL.",
    )
    read_timeout: float = Field(1800, gt=0, description="Seconds that a worker may spend on one document.")
    deadline: str | None = Field(None, description='Stop by this time, as in "07:00", or after "6h".')
    timezone: str | None = Field(None, description="For times of day, as in Europe/Berlin. Default: local.")
    digest: Annotated[Literal["none", "all", "new"], ANY_CASE] = Field(
        "none", description="One more summary across documents: none, all, or those new since the last."
    )
    schedule: str | None = Field(None, description='When `schedule` runs the job: cron fields, or "@daily".')
    notify: list[str] = Field(
        [], repr=False, description="Apprise URLs. They are secrets, and belong in .env."
    )
    batch: bool = Field(False, description="Use the Batch API: half price, and up to a day a level.")
    wait: bool = Field(True, description="Wait for batches. Otherwise collect, submit and exit 4.")
    retry_failed: bool = Field(False, description="Try again the documents that failed for good.")

    @field_validator("inputs", "include", "exclude", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("notify", mode="before")
    @classmethod
    def _urls(cls, value: object) -> object:
        """A URL may hold commas itself, so one parts them only before another scheme."""
        return re.split(r"[\s,]+(?=\w+://)", value.strip()) if isinstance(value, str) else value

    def for_workers(self) -> Settings:
        """Without the secrets."""
        return Settings.of(
            self.model_dump(include=set(Settings.model_fields) - {"extra_body"}, exclude_unset=True)
        )
