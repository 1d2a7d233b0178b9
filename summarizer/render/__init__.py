"""A result as people read it. Whatever came from a document, a file name or a model stays plain text."""
