"""One module for each family of claims, which lists them as `CLAIMS`."""
