"""How often each claim of a report appears where it is false, and where it is true."""
