"""From a folder of speech to utterance records and splits by speaker."""
