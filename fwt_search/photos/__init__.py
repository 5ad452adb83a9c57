"""Reading users' files: walking folders, decoding pixels, and the text in and around each photo."""
