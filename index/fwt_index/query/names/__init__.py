"""The names of places, cameras and people, with the atlas and its data."""
