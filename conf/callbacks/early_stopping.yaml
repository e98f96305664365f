# Stop once a validation score no longer improves. See docs/lightning.md.
early_stopping:
  _target_: pytorch_lightning.callbacks.EarlyStopping
  monitor: val/balanced_accuracy
  mode: max # min for a loss
  patience: 5 # validations without improvement
  min_delta: 0.0
