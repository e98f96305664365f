"""From a waveform to a tensor whose axes are known in Hz and ms, and back."""
