"""The dictionary's section, cards and plots."""
