"""An adapter for each family of models: our runs, hub models and the user's module."""
