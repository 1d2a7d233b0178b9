# One file is one job, and paths are relative to it. Keys go in .env, beside it.
# Each setting is also a flag (--context-tokens) and a variable (SUMMARIZER_CONTEXT_TOKENS).

# Files, folders, globs, archives, JSON Lines, CSV and s3:// URLs.
inputs: [examples]

# The folder or s3:// URL for results.
out: summaries

# The model's name. builtin picks sentences, offline.
model: builtin

# An OpenAI-compatible server. Default: OpenAI.
# base_url: http://localhost:11434/v1

# The model's window. Default: what the server or the price table says.
# context_tokens: 8192

# The cap on a reply. Default: a quarter of the window, at most 2,000.
# output_tokens: 1000

# The most text in one request.
# chunk_tokens: 8000

# The summary's length. Default: 250, or what output_tokens holds.
# words: 250

# The summary's language. Default: the document's.
# language: German

# What to stress or leave out, in your own words.
# instructions: Stress risks and deadlines.

# More fields for each request, as a JSON object.
# extra_body: {seed: 7}

# Requests at once. Default: 8, or 2 for a desktop model server.
# concurrency: 32

# Your request limit.
# requests_per_minute: 500

# Your token limit.
# tokens_per_minute: 200000

# Seconds to wait for one reply.
# timeout: 600

# Seconds to wait for a server that fails in mid-run.
# outage_wait: 1800

# Dollars that one run may spend, or none. Default: 10 where the price is known.
# max_cost: 25

# Dollars for a million input tokens.
# input_price: 0.1

# Dollars for a million output tokens.
# output_price: 0.5

# Take only files that match, such as *.pdf.
# include: ["*.pdf", "*.docx"]

# Leave out files and folders that match, such as drafts.
# exclude: [drafts]

# The field or column that holds a record's text.
# text_field: text

# The field or column that names a record.
# id_field: id

# Processes that read and trace. Default: one a core, at most 8.
# workers: 4

# A Dask scheduler, whose workers take the place of local ones.
# cluster: tcp://scheduler:8786

# A local folder for the job database. Default: OUT/.summarizer, or ~/.local/state for a URL.
# state: /var/lib/summarizer

# Seconds that a worker may spend on one document.
# read_timeout: 1800

# Stop by this time, as in "07:00", or after "6h".
# deadline: "07:00"

# For times of day, as in Europe/Berlin. Default: local.
# timezone: Europe/Berlin

# One more summary across documents: none, all, or those new since the last.
# digest: none

# When `schedule` runs the job: cron fields, or "@daily".
# schedule: "0 7 * * 1-5"

# Apprise URLs. They are secrets, and belong in .env.
# notify: ["json://localhost:8000/hook"]

# Use the Batch API: half price, and up to a day a level.
# batch: false

# Wait for batches. Otherwise collect, submit and exit 4.
# wait: true

# Try again the documents that failed for good.
# retry_failed: false

# Where to cut: recursive, sentence, markdown, page, tokens, characters, semantic.
# strategy: recursive

# For semantic and search: a folder, a name on the hub, or a model at base_url.
# embedding_model: Xenova/all-MiniLM-L6-v2

# The semantic strategy cuts at drops in similarity above this percentile.
# semantic_percentile: 90

# Or it cuts wherever neighbouring sentences are less similar than this.
# semantic_threshold: 0.2
