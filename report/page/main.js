// The chosen view, cycle and warp, and the controls that change them.

/** In milliseconds a cycle. */
const PLAY_PERIOD = 250;

const place = { view: "summary", cycle: 0, partition: 0, slot: 0 };

/** Each is built when it is first shown. Those that follow the cycle have an `update`. */
const VIEWS = {
  summary: summaryView,
  source: sourceView,
  timeline: (section) => (detail.cycles ? new Timeline(section) : section.append(hint(windowNote()))),
  stepper: (section) => (detail.cycles ? new Stepper(section) : section.append(hint(windowNote()))),
};
const built = new Map();
let player = null;

function go(changes) {
  Object.assign(place, changes);
  if (detail !== partitions[place.partition]) {
    detail = partitions[place.partition];
    listSlots();
  }
  if (!detail.usedSlots.includes(place.slot)) place.slot = detail.usedSlots[0] ?? detail.slotOf(0);
  place.cycle = clamp(place.cycle, 0, Math.max(detail.cycles - 1, 0));
  for (const link of document.querySelectorAll("nav a")) link.classList.toggle("current", link.hash === `#${place.view}`);
  for (const section of document.querySelectorAll("section")) {
    section.hidden = section.dataset.view !== place.view;
    if (!section.hidden && !built.has(place.view)) built.set(place.view, VIEWS[place.view](section));
  }
  const view = built.get(place.view);
  byId("clock").hidden = !view;
  byId("cycle").value = detail.start + place.cycle;
  byId("scrubber").value = place.cycle;
  byId("partition").value = place.partition;
  byId("slot").value = place.slot;
  view?.update();
}

const listSlots = () => byId("slot").replaceChildren(...detail.usedSlots.map((slot) => html("option", {}, slot)));

/** The address may name a cycle, a slot and a core too: `#stepper/120/3/1`. */
function followAddress() {
  const [view, cycle, slot, core = 0] = location.hash.slice(1).split("/");
  const partition = partitions.findIndex((it) => it.core === Number(core) && it.usedSlots.includes(Number(slot)));
  byId("tip").hidden = true;
  go({
    view: Object.hasOwn(VIEWS, view) ? view : "summary",
    cycle: /^\d+$/.test(cycle) ? cycle - detail.start : place.cycle,
    ...(partition >= 0 && { partition, slot: Number(slot) }),
  });
}

const step = (cycles) => go({ cycle: place.cycle + cycles });

const issueCycles = () => detail.warps[place.slot].passages.map((it) => it.entered[ISSUE]).filter((it) => it !== null);

function stepToIssue(isForward) {
  const cycles = issueCycles();
  const found = isForward ? cycles.find((it) => it > place.cycle) : cycles.findLast((it) => it < place.cycle);
  go({ cycle: found ?? place.cycle });
}

function togglePlay() {
  const tick = () => (place.cycle + 1 < detail.cycles ? step(1) : togglePlay());
  player = player ? clearInterval(player) : setInterval(tick, PLAY_PERIOD);
  byId("play").textContent = player ? "Pause" : "Play";
}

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
  const isTaken = event.target.matches(event.key === " " ? "input, select, button" : "input, select");
  if (!view || !action || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

function start() {
  const extent = (size, noun) => (size[1] * size[2] === 1 ? plural(size[0], noun) : `${size.slice(0, size[2] > 1 ? 3 : 2).join("×")} ${noun}s`);
  const machine = (cores > 1 ? `${cores} cores of ` : "") + (schedulers > 1 ? `${schedulers} × ` : "");
  document.title = `${data.kernel} · Heddle`;
  byId("kernel").textContent = data.kernel;
  byId("launch").textContent = `${extent(data.grid, "block")} of ${extent(data.block, "thread")}, on ${machine}${plural(lanes, "lane")}`;
  byId("partition").append(...partitions.map((it, value) => html("option", { value }, it.name)));
  byId("partition").parentElement.hidden = partitions.length === 1;
  listSlots();
  byId("scrubber").max = detail.cycles - 1;

  byId("back").onclick = () => step(-1);
  byId("forward").onclick = () => step(1);
  byId("play").onclick = togglePlay;
  byId("previous-issue").onclick = () => stepToIssue(false);
  byId("next-issue").onclick = () => stepToIssue(true);
  byId("cycle").onchange = (event) => go({ cycle: Math.round(event.target.value) - detail.start });
  byId("scrubber").oninput = (event) => go({ cycle: Number(event.target.value) });
  byId("partition").onchange = (event) => go({ partition: Number(event.target.value) });
  byId("slot").onchange = (event) => go({ slot: Number(event.target.value) });
  addEventListener("keydown", onKey);
  addEventListener("hashchange", followAddress);

  // Nothing happens in a launch's first cycles, while the caches are emptied.
  place.cycle = issueCycles()[0] ?? 0;
  followAddress();
}

start();
