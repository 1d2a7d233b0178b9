"""Requests through the Batch API, at half price: the same tree and stored replies, one round a level."""
