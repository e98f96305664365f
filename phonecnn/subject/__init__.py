"""A model on a corpus, with what all analyses share computed once."""
