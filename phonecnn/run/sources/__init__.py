"""From `source=` to a subject."""
