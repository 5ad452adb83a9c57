"""Embedded photo search with real exclusion."""
