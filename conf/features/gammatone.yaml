defaults:
  - stft
  - _self_

kind: gammatone
bands: 64
