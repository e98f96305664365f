defaults:
  - corpus
  - _self_

_target_: phonecnn.data.segments.SegmentData
batch_size: 128 # over all devices together
per_class: 500 # drawn afresh each epoch; null: every item once
frames: 16
drop_longest: 0.05
