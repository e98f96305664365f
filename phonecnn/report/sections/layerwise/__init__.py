"""The sections of a report on any model's layers."""
