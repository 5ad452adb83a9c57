"""Giving the annotations back, in table files and XMP sidecars."""
