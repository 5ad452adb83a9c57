"""What a user adds to a library: taught and learned words, a thesaurus, themes, likeness and copies."""
