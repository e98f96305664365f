# The weights after every so many epochs, in checkpoints/kept. See docs/over-training.md.
keep_checkpoints:
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  every_n_epochs: 1
  every_n_train_steps: null # in place of every_n_epochs, which must then be null
  save_top_k: -1 # all of them
  save_weights_only: true
  save_on_train_epoch_end: true
  enable_version_counter: false # a resumed run writes a step's file again
  filename: step-{step}
  auto_insert_metric_name: false
