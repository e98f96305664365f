"""Phone labels for English recordings, from their transcripts."""
