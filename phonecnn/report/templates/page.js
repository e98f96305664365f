const contents = document.querySelector("nav");
const links = [...contents.children].map((link) => [link, document.getElementById(link.getAttribute("href").slice(1))]);
document.addEventListener("scroll", () => {
  const [current] = links.findLast(([, part]) => part.getBoundingClientRect().top < innerHeight / 3) ?? links[0];
  if (current.ariaCurrent) return;
  for (const [link] of links) link.ariaCurrent = link === current ? "location" : null;
  contents.scrollLeft = current.offsetLeft - contents.clientWidth / 3;
});

let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const each of folded) each.open = true;
});
addEventListener("afterprint", () => {
  for (const each of folded) each.open = false;
});
