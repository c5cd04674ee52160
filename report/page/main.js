// The heading, the controls and the keys.

/** In milliseconds a cycle. */
const PLAY_PERIOD = 250;

/** The timer, while it plays. */
let player = 0;

/** @param {number} cycles */
const step = (cycles) => go({ cycle: place.cycle + cycles });

const issueCycles = () => detail.warps[place.slot].passages.map((it) => it.entered[ISSUE]).filter((it) => it !== null);

/** @param {boolean} isForward */
function stepToIssue(isForward) {
  const cycles = issueCycles();
  const found = isForward ? cycles.find((it) => it > place.cycle) : cycles.findLast((it) => it < place.cycle);
  go({ cycle: found ?? place.cycle });
}

function pause() {
  clearInterval(player);
  player = 0;
  byId("play").textContent = "Play";
}

function togglePlay() {
  if (player) return pause();
  player = setInterval(() => (place.cycle + 1 < detail.cycles ? step(1) : pause()), PLAY_PERIOD);
  byId("play").textContent = "Pause";
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const [view, stride] = [built.get(place.view), event.shiftKey ? 10 : 1];
  const action = {
    ArrowLeft: () => step(-stride),
    ArrowRight: () => step(stride),
    p: () => stepToIssue(false),
    n: () => stepToIssue(true),
    " ": togglePlay,
    "+": () => view.zoom?.(1 / 2),
    "=": () => view.zoom?.(1 / 2),
    "-": () => view.zoom?.(2),
  }[event.key];
  const target = /** @type {HTMLElement} */ (event.target);
  const isTyping = target.id === "cycle" && control("cycle").value !== String(detail.start + place.cycle);
  const isTaken = isTyping || (event.key === " " && target.matches("select, button"));
  if (!view || !action || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

function showHeading() {
  /** @param {number[]} size @param {string} noun */
  const extent = (size, noun) => (size[1] * size[2] === 1 ? plural(size[0], noun) : `${size.slice(0, size[2] > 1 ? 3 : 2).join("×")} ${noun}s`);
  const machine = (cores > 1 ? `${cores} cores of ` : "") + (schedulers > 1 ? `${schedulers} × ` : "") + plural(lanes, "lane");
  const [title, subtitle] =
    place.view === "program" ? [index.program.name, `on ${machine}`]
    : place.view === "compare" ? ["Two launches", ""]
    : [data.kernel, `${extent(data.grid, "block")} of ${extent(data.block, "thread")}, on ${machine}`];
  document.title = `${title} · Heddle`;
  byId("kernel").textContent = shorten(title, 200);
  byId("shape").textContent = subtitle;
}

function start() {
  for (const link of select(document, "nav a")) link.hidden = !Object.hasOwn(VIEWS, link.getAttribute("href").slice(1));
  byId("partition").append(...partitions.map((it, value) => html("option", { value }, it.name)));
  byId("partition").parentElement.hidden = partitions.length === 1;
  listSlots();
  control("scrubber").max = String(detail.cycles - 1);

  byId("back").onclick = () => step(-1);
  byId("forward").onclick = () => step(1);
  byId("play").onclick = togglePlay;
  byId("previous-issue").onclick = () => stepToIssue(false);
  byId("next-issue").onclick = () => stepToIssue(true);
  byId("cycle").onchange = () => (control("cycle").value ? goToCycle(Math.round(control("cycle").valueAsNumber)) : go({}));
  byId("scrubber").oninput = () => go({ cycle: Number(control("scrubber").value) });
  byId("partition").onchange = () => go({ partition: Number(control("partition").value) });
  byId("slot").onchange = () => go({ slot: Number(control("slot").value) });
  addEventListener("keydown", onKey);
  addEventListener("popstate", followAddress);

  // Nothing happens in a launch's first cycles, while the caches are emptied.
  place.cycle = issueCycles()[0] ?? 0;
  followAddress();
}

start();
