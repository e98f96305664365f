"""The questions that can be put to any model. `conf/analyze.yaml` names them under `analyses`."""
