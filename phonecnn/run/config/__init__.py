"""From options to plain configs, and from those to objects."""
