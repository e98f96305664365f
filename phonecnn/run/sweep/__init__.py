"""A command's jobs: their folders, their launch and their summary."""
