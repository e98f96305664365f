# Give the learning rate to the loggers.
lr_monitor:
  _target_: pytorch_lightning.callbacks.LearningRateMonitor
  logging_interval: null # step or epoch; null: as the scheduler steps
