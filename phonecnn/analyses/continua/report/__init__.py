"""The sections of the listening experiment."""
