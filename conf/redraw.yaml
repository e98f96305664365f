defaults:
  - _self_
  - report: default

source: ??? # a run's or a sweep's folder
output_dir: null # null: the same folder
trust: [] # packages of your own, whose plots may be imported
