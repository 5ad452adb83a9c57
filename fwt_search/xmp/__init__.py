"""Giving the annotations back, in XMP sidecars."""
