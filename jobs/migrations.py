"""The job database's schema. Step N takes it to version N; a released step is never edited."""

import sqlite3

from summarizer.errors import RunStopped

STEPS = [
    """
    CREATE TABLE documents (
        source TEXT PRIMARY KEY, id TEXT NOT NULL, origin TEXT NOT NULL, run INTEGER NOT NULL,
        status TEXT NOT NULL, error TEXT, stamp TEXT, sha256 TEXT, recipe TEXT,
        failures INTEGER NOT NULL, will_retry INTEGER NOT NULL, dead_ends TEXT NOT NULL, brief TEXT
    );
    CREATE INDEX documents_by_origin ON documents (origin);
    CREATE TABLE containers (origin TEXT PRIMARY KEY, key TEXT NOT NULL, run INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE ids (source TEXT PRIMARY KEY, id TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE paths (folded TEXT PRIMARY KEY, path TEXT NOT NULL, owner TEXT) WITHOUT ROWID;
    CREATE TABLE replies (
        key TEXT PRIMARY KEY, kind TEXT NOT NULL, text TEXT NOT NULL,
        input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, in_batch INTEGER NOT NULL,
        used_at REAL NOT NULL
    );
    CREATE TABLE uses (source TEXT, key TEXT, PRIMARY KEY (source, key)) WITHOUT ROWID;
    CREATE TABLE digests (
        number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, path TEXT NOT NULL,
        announced INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE digested (source TEXT PRIMARY KEY, sha256 TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE search_cache (key TEXT PRIMARY KEY, value BLOB NOT NULL, used_at REAL NOT NULL);
    CREATE TABLE batches (
        tag TEXT PRIMARY KEY, server TEXT NOT NULL, parameters TEXT NOT NULL, tokens INTEGER NOT NULL,
        tokens_ahead INTEGER NOT NULL, file_id TEXT, batch_id TEXT
    );
    CREATE TABLE batch_requests (
        key TEXT PRIMARY KEY, body TEXT NOT NULL, tokens INTEGER NOT NULL, dollars REAL NOT NULL, tag TEXT
    );
    CREATE TABLE outbox (number INTEGER PRIMARY KEY, title TEXT NOT NULL, body TEXT NOT NULL, sent_to TEXT NOT NULL);
    CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE runs (number INTEGER PRIMARY KEY, state TEXT NOT NULL);
    """,
]


def migrate(database: sqlite3.Connection) -> None:
    version = database.execute("PRAGMA user_version").fetchone()[0]
    if version > len(STEPS):
        raise RunStopped("the job database was written by a newer summarizer; upgrade this one")
    for number, step in enumerate(STEPS[version:], version + 1):
        database.executescript(f"BEGIN; {step} PRAGMA user_version = {number}; COMMIT;")
