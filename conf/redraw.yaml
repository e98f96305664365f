defaults:
  - _self_
  - report: default

source: ??? # a run's or a sweep's folder
output_dir: null # null: the same folder
