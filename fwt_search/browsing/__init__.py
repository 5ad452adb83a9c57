"""What is in a collection: its words and themes, copies, and photos that look alike."""
