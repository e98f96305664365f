# Every logged value, in logs/csv/metrics.csv. See docs/lightning.md.
csv:
  _target_: pytorch_lightning.loggers.CSVLogger
  name: ""
  version: ""
