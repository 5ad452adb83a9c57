"""The gallery: a page for looking at results, and the server behind it."""
