defaults:
  - corpus
  - _self_

_target_: phonecnn.data.context.ContextData
batch_size: 128 # over all devices together
per_class: null # null: every item once an epoch; a number: that many of each class
frames: 32 # around the middle of each segment
