kind: stft
window: 256 # samples at 16 kHz
n_fft: 400
hop: null # null: fitted so that data.frames frames cover the longest segment kept
compression: log1p # log1p: log(1 + gain x magnitude); log: log(power + 1e-6); linear: magnitude
gain: 100
level: relative # relative: without each recording's gain and offset; absolute: as recorded
