"""From results to sections, and from sections to files, a page and W&B."""
