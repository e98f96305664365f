"""Folders of spoken words, such as Speech Commands."""
