"""From a claim to the passages behind it, with a measure of support and flags. No model is asked."""
