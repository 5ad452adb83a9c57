"""Parsers for each kind of metadata. Each turns one block or sidecar into `Metadata`."""
