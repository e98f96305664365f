const player = document.getElementById("player");
document.addEventListener("click", ({ target }) => {
  if (!target.dataset.sound) return;
  player.src = target.dataset.sound;
  // A second click interrupts the first, which rejects its promise.
  player.play().catch(() => {});
});

// A tape is decoded when its first excerpt is asked for.
const tapes = new Map();
let context, playing;
document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.excerpt) return;
  const [start, end] = target.dataset.excerpt.split(" ").map(Number);
  const tape = target.closest("section").querySelector(".tape");
  context ??= new AudioContext({ sampleRate: 16000 });
  if (!tapes.has(tape)) {
    const bytes = Uint8Array.from(atob(tape.textContent), (each) => each.charCodeAt(0));
    tapes.set(tape, context.decodeAudioData(bytes.buffer));
  }
  const buffer = await tapes.get(tape);
  const [now, length, fade] = [context.currentTime, end - start, 0.005];
  const level = new GainNode(context, { gain: 0 });
  for (const [time, gain] of [[0, 0], [fade, 1], [length - fade, 1], [length, 0]]) {
    level.gain.linearRampToValueAtTime(gain, now + time);
  }
  playing?.stop();
  playing = new AudioBufferSourceNode(context, { buffer });
  playing.connect(level).connect(context.destination);
  playing.start(now, start, length);
});

const wordsOf = (text) => text.toLowerCase().split(/[\s,;“”()]+/).filter(Boolean);

for (const deck of document.querySelectorAll(".deck")) {
  const [search, sort, more, count, grid] = ["input", ".sort", ".more", "output", ".cards"].map((each) => deck.querySelector(each));
  const filters = [...deck.querySelectorAll("[data-facet]")];
  const cards = [...grid.children].map((element) => ({
    element,
    title: element.querySelector("h3").textContent,
    words: ` ${[...element.querySelectorAll("h3, .verdict, dd .label")].flatMap((each) => wordsOf(each.textContent)).join(" ")} `,
    facets: JSON.parse(element.dataset.facets),
    numbers: JSON.parse(element.dataset.numbers),
  }));
  const further = 200;
  let limit = cards.filter((card) => !card.element.hidden).length;

  const fits = (card) => filters.every(({ value, dataset }) => !value || card.facets[dataset.facet]?.includes(value));
  const number = (card) => card.numbers[sort.value] ?? -Number.MAX_VALUE;
  const compare = (a, b) =>
    sort.value === "name" ? a.title.localeCompare(b.title, "en", { numeric: true }) : number(b) - number(a);

  const show = () => {
    // Whole words, or the phone "s" would find every card.
    const wanted = wordsOf(search.value).map((word) => ` ${word} `);
    const found = (card) => wanted.every((word) => card.words.includes(word));
    const chosen = cards.filter(fits).filter(found).sort(compare);
    for (const card of cards) card.element.hidden = true;
    for (const card of chosen.slice(0, limit)) {
      card.element.hidden = false;
      grid.append(card.element);
    }
    count.textContent = `${chosen.length} of ${cards.length}`;
    more.textContent = chosen.length > limit + further ? `Show ${further} more` : `Show all ${chosen.length} cards`;
    more.hidden = chosen.length <= limit;
  };
  deck.addEventListener("input", show);
  more.addEventListener("click", () => {
    limit += further;
    show();
  });
  show();
}
