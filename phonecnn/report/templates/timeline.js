for (const timeline of document.querySelectorAll(".timeline")) {
  const [whole, said, view, track, cursor, image] = [".whole", "output", ".scroll", ".track", ".cursor", "img"].map((each) => timeline.querySelector(each));
  const [start, seconds] = [timeline.dataset.start, timeline.dataset.seconds].map(Number);
  let sound;

  // `from` and `to` are shares of the whole.
  const play = async (from, to) => {
    const own = (sound = await playTape(timeline, start + from * seconds, start + to * seconds));
    const follow = () => {
      if (own !== sound) return;
      cursor.hidden = own.ended;
      whole.textContent = own.ended ? "Play" : "Stop";
      if (own.ended) return;
      const share = Math.min(from + own.elapsed() / seconds, to);
      cursor.style.left = `${100 * share}%`;
      const [x, room] = [share * track.offsetWidth, view.clientWidth - track.offsetLeft];
      if (x < view.scrollLeft || x > view.scrollLeft + room) view.scrollLeft = x - room / 8;
      requestAnimationFrame(follow);
    };
    follow();
  };

  const extent = ({ style }) => [parseFloat(style.left) / 100, (parseFloat(style.left) + parseFloat(style.width)) / 100];
  const describe = (span) => {
    const [from, to] = extent(span).map((share) => (share * seconds).toFixed(2));
    said.textContent = `${span.parentElement.getAttribute("aria-label")}: ${span.textContent}, ${from} to ${to} s`;
  };

  whole.addEventListener("click", () => (sound && !sound.ended ? sound.stop() : play(0, 1)));
  image.addEventListener("click", ({ offsetX }) => play(offsetX / image.clientWidth, 1));
  view.addEventListener("click", ({ target }) => target.matches(".lane > *") && play(...extent(target)));
  for (const kind of ["mouseover", "focusin"]) {
    view.addEventListener(kind, ({ target }) => target.matches(".lane > *") && describe(target));
  }
  // A tier is one stop for the Tab key, and the arrows move within it.
  view.addEventListener("keydown", (event) => {
    const { target, key } = event;
    const next = { ArrowRight: target.nextElementSibling, ArrowLeft: target.previousElementSibling }[key];
    if (!next || !target.matches(".lane > button")) return;
    [target.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
    event.preventDefault();
  });
}
