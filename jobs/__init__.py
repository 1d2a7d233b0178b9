"""Many documents, unattended. This package imports `summarizer`, never the reverse."""
