"""Reading the writing in pictures: which frames to read, and what they say."""
