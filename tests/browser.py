"""Listening in on a page."""

# Puts the start, the length and the peak of each excerpt that plays into `window.played`.
NOTE_WHAT_PLAYS = """
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, offset, length) {
  const samples = this.buffer.getChannelData(0);
  const part = samples.subarray(offset * 16000, (offset + length) * 16000);
  window.played = [offset, length, part.reduce((a, b) => Math.max(a, b))];
  start.call(this, when, offset, length);
};
"""
