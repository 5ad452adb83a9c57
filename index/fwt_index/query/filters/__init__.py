"""Filters on a photo's metadata, as SQL conditions."""
