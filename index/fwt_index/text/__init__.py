"""Words in text: tokens, negation, the vocabulary's forms, and the Whoosh index."""
