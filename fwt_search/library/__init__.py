"""`Library`, and what hangs on an open one: results, views of a photo, and pictures with words."""
