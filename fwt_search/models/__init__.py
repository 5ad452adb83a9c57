"""Models: features, word scores and context, put together."""
