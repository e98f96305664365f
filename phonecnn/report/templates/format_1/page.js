const player = document.getElementById("player");
document.addEventListener("click", ({ target }) => {
  if (!target.dataset.sound) return;
  player.src = target.dataset.sound;
  // A second click interrupts the first, which rejects its promise.
  player.play().catch(() => {});
});

for (const deck of document.querySelectorAll(".deck")) {
  const [sort, more, count, grid] = [".sort", ".more", "output", ".cards"].map((each) => deck.querySelector(each));
  const filters = [...deck.querySelectorAll("[data-facet]")];
  const cards = [...grid.children].map((element) => ({
    element,
    title: element.querySelector("h3").textContent,
    facets: JSON.parse(element.dataset.facets),
    numbers: JSON.parse(element.dataset.numbers),
  }));
  let limit = 6;

  const fits = (card) => filters.every(({ value, dataset }) => !value || card.facets[dataset.facet]?.includes(value));
  const number = (card) => card.numbers[sort.value] ?? -Number.MAX_VALUE;
  const compare = (a, b) =>
    sort.value === "name" ? a.title.localeCompare(b.title, "en", { numeric: true }) : number(b) - number(a);

  const show = () => {
    const chosen = cards.filter(fits).sort(compare);
    for (const card of cards) card.element.hidden = true;
    for (const card of chosen.slice(0, limit)) {
      card.element.hidden = false;
      grid.append(card.element);
    }
    count.textContent = `${chosen.length} of ${cards.length}`;
    more.textContent = `Show all ${chosen.length} cards`;
    more.hidden = chosen.length <= limit;
  };
  deck.addEventListener("change", show);
  more.addEventListener("click", () => {
    limit = Infinity;
    show();
  });
  show();
}
