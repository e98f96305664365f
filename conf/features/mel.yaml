defaults:
  - stft
  - _self_

kind: mel
bands: 64
