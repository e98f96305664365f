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
