const player = document.getElementById("player");
// A tape is decoded when its first excerpt is asked for.
const tapes = new Map();
let context, playing;

// Plays the tape of the element's section, between two times in seconds.
async function playTape(element, start, end) {
  const tape = element.closest("section").querySelector(".tape");
  context ??= new AudioContext({ sampleRate: 16000 });
  if (!tapes.has(tape)) {
    const bytes = Uint8Array.from(atob(tape.textContent), (each) => each.charCodeAt(0));
    tapes.set(tape, context.decodeAudioData(bytes.buffer));
  }
  const buffer = await tapes.get(tape);
  const [now, length] = [context.currentTime, end - start];
  const [level, fade] = [new GainNode(context, { gain: 0 }), Math.min(0.005, length / 2)];
  for (const [time, gain] of [[0, 0], [fade, 1], [length - fade, 1], [length, 0]]) {
    level.gain.linearRampToValueAtTime(gain, now + time);
  }
  player.pause();
  playing?.stop();
  const source = new AudioBufferSourceNode(context, { buffer });
  const sound = { ended: false, elapsed: () => context.currentTime - now, stop: () => source.stop() };
  source.onended = () => (sound.ended = true);
  source.connect(level).connect(context.destination);
  source.start(now, start, length);
  return (playing = sound);
}

document.addEventListener("click", ({ target }) => {
  if (target.dataset.excerpt) playTape(target, ...target.dataset.excerpt.split(" ").map(Number));
  if (!target.dataset.sound) return;
  playing?.stop();
  player.src = target.dataset.sound;
  // A second click interrupts the first, which rejects its promise.
  player.play().catch(() => {});
});
