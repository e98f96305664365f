# 13 MFCCs from windows of 25 ms, every 10 ms.
defaults:
  - mfcc
  - _self_

window: 400
n_fft: 512
hop: 160
