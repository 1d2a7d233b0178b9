"""What can go wrong, sorted by what it stops. Each message gives a cause and, where there is one, a remedy."""


class SummarizerError(Exception):
    """The base of every error that this package raises on purpose."""


class UsageError(SummarizerError, ValueError):
    """A setting or an argument is wrong."""


class RunStopped(SummarizerError):
    """No document can make progress: a wrong key, a dead server, a spent quota."""


class Postponed(SummarizerError):
    """The work is sound but has to wait: a cost cap, a deadline, a batch."""


class DocumentError(SummarizerError):
    """One document cannot be summarized. Others can."""


class PassingError(DocumentError):
    """A document failed for a reason that may be gone by the next run."""


class EmptyReply(DocumentError):
    """The model answered every try with nothing, which it may not do another day."""


class BinaryData(DocumentError):
    """Bytes that were to be text are not."""


class NotADocument(DocumentError):
    """The input is empty, or is no kind of document."""


def missing_extra(extra: str) -> str:
    return f"install the {extra} extra: pip install '.[{extra}]' in your clone of summarizer"
