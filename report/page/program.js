// A whole program: its launches and copies over time.

const SPAN_KINDS = [
  { label: "a launch that has a page", colour: "var(--good)" },
  { label: "another launch", colour: "var(--faint)" },
  { label: "a copy or a fill", colour: "#ee8f3a" },
];

/** How many times the width of the window the timeline can be. */
const WIDEST_ZOOM = 4096;

/** @param {number} page */
const launchAddress = (page) => `?launch=${page}#summary`;

/** @param {HTMLElement} section */
function programView(section) {
  const { streams, spans, omitted } = index.program;
  const cycles = spans.reduce((latest, it) => Math.max(latest, it.end), 0);
  const rows = html("div.streams", {}, streams.map((name, stream) =>
    html("div.stream", {}, html("small", {}, name), html("div", {}, spans.filter((it) => it.stream === stream).map((it) => spanBar(it, cycles))))));
  const scroller = html("div.scroller", {}, rows);
  let scale = 1;
  /** @param {number} factor */
  const zoom = (factor) => {
    const middle = (scroller.scrollLeft + scroller.clientWidth / 2) / scale;
    scale = clamp(scale * factor, 1, WIDEST_ZOOM);
    rows.style.width = `${100 * scale}%`;
    scroller.scrollLeft = middle * scale - scroller.clientWidth / 2;
  };
  section.append(
    html("div.card", {},
      html("div.toolbar", {},
        html("h2", {}, "Launches and copies"),
        html("span.faint", {}, plural(cycles, "cycle")),
        html("button", { title: "Zoom out", onclick: () => zoom(1 / 2) }, "−"),
        html("button", { title: "Zoom in", onclick: () => zoom(2) }, "+")),
      scroller,
      legend(SPAN_KINDS),
      hint("Click a launch to open its page. The program's own code takes no time here.",
        omitted > 0 && ` ${count(omitted)} later launches and copies are left out.`)),
    card("Totals", totalsTable(spans)));
}

/** @param {Span} span */
const spanKind = ({ kind, page }) => SPAN_KINDS[kind === "copy" ? 2 : Number(page === null)];

/** @param {Span} span @param {number} cycles */
function spanBar(span, cycles) {
  const { name, note, page, start, end } = span;
  return html(page === null ? "span.span" : "a.span", {
    href: page !== null && launchAddress(page),
    title: `${name}: ${note}. Cycles ${count(start)} to ${count(end)}`,
    style: { left: percent(start, cycles, 6), width: percent(end - start, cycles, 6), background: spanKind(span).colour },
  }, name);
}

/** @param {Span[]} spans */
function totalsTable(spans) {
  /** @param {Span[]} some */
  const cyclesOf = (some) => sum(some.map((it) => it.end - it.start));
  const groups = new Map(spans.map((it) => [it.name, /** @type {Span[]} */ ([])]));
  spans.forEach((it) => groups.get(it.name).push(it));
  const whole = cyclesOf(spans);
  const rows = [...groups.values()].sort((a, b) => cyclesOf(b) - cyclesOf(a)).map((group) =>
    html("tr", {},
      html("td.long", {}, swatch(spanKind(group[0]).colour), shorten(group[0].name, 160)),
      html("td.number", {}, count(group.length)),
      html("td.number", {}, count(cyclesOf(group))),
      html("td.number.faint", {}, share(cyclesOf(group), whole)),
      html("td.long", {}, group.map(({ page }, at) => page !== null && [html("a", { href: launchAddress(page) }, at), " "]))));
  return table(["What", ">Times", ">Cycles", ">", "Pages"], rows);
}
