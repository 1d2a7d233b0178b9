"""What answers a tree's requests: the built-in extractive model, or an OpenAI-compatible server."""
