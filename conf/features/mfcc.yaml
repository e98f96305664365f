defaults:
  - mel
  - _self_

kind: mfcc
bands: 40
coefficients: 13
compression: log
