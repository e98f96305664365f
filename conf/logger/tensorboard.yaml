# Event files in logs/tensorboard. It needs the package tensorboard. See docs/lightning.md.
tensorboard:
  _target_: pytorch_lightning.loggers.TensorBoardLogger
  name: ""
  version: ""
  default_hp_metric: false
