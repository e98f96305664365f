"""The commands: from overrides to jobs, and from finished jobs to a summary."""
