"""Label files of each format, read into tiers of labelled spans."""
