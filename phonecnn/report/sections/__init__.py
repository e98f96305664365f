"""One module per kind of result, each turning it into a `Section`."""
