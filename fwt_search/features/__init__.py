"""Features: a photo as a bag of vectors."""
