"""A source-filter synthesiser, for speech whose formants and boundaries are known."""
