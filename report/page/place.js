// The chosen view, cycle and warp, and the address that names them: `#stepper/CYCLE/SLOT/CORE`.

/** Browsers refuse to change the address more often than `writes` times in `period` milliseconds. */
const ADDRESS_BUDGET = { writes: 60, period: 10_000, retry: 500 };

/** @type {Place} */
const place = { view: "summary", cycle: 0, partition: 0, slot: 0 };

/**
 * Each is built when it is first shown. Those that follow the cycle give an object.
 * @type {Record<string, (section: HTMLElement) => View | void>}
 */
const VIEWS = {
  ...(index.program && { program: programView }),
  summary: summaryView,
  source: sourceView,
  timeline: (section) => (detail.cycles ? new Timeline(section) : section.append(hint(windowNote()))),
  stepper: (section) => (detail.cycles ? new Stepper(section) : section.append(hint(windowNote()))),
  ...(index.titles.length > 1 && { compare: compareView }),
};

/** @type {Map<string, View>} */
const built = new Map();

/**
 * When the address was last written, each time within the period.
 * @type {number[]}
 */
let addressWrites = [];
let addressTimer = 0;

/** @param {Partial<Place>} changes */
function go(changes) {
  if (changes.view && changes.view !== place.view) pause();
  Object.assign(place, changes);
  if (detail !== partitions[place.partition]) {
    detail = partitions[place.partition];
    listSlots();
  }
  if (!detail.usedSlots.includes(place.slot)) place.slot = detail.usedSlots[0] ?? detail.slotOf(0);
  place.cycle = clamp(place.cycle, 0, Math.max(detail.cycles - 1, 0));
  for (const link of select(document, "nav a")) link.classList.toggle("current", link.getAttribute("href") === `#${place.view}`);
  for (const section of select(document, "section")) {
    section.hidden = section.dataset.view !== place.view;
    if (!section.hidden && !built.has(place.view)) built.set(place.view, VIEWS[place.view](section) || null);
  }
  const view = built.get(place.view);
  byId("clock").hidden = !view;
  byId("notice").hidden = true;
  showHeading();
  const values = { cycle: detail.start + place.cycle, scrubber: place.cycle, partition: place.partition, slot: place.slot };
  for (const [id, value] of Object.entries(values)) control(id).value = String(value);
  view?.update();
  writeAddress();
}

/**
 * Goes to a cycle that the user has named, and says so if it was not recorded.
 * @param {number} cycle @param {Partial<Place>} changes
 */
function goToCycle(cycle, changes = {}) {
  go({ ...changes, cycle: cycle - detail.start });
  if (cycle !== detail.start + place.cycle && detail.cycles > 0) {
    byId("notice").hidden = false;
    const instead = `Cycle ${count(cycle)} was not recorded, so this is cycle ${count(detail.start + place.cycle)}. `;
    byId("notice").replaceChildren(instead, ...windowNote());
  }
}

/**
 * Goes to a view in such a way that the browser can go back.
 * @param {string} view
 */
function openView(view) {
  history.pushState(null, "");
  go({ view });
}

const listSlots = () => byId("slot").replaceChildren(...detail.usedSlots.map((slot) => html("option", {}, slot)));

function writeAddress() {
  clearTimeout(addressTimer);
  addressWrites = addressWrites.filter((time) => time > performance.now() - ADDRESS_BUDGET.period);
  if (addressWrites.length >= ADDRESS_BUDGET.writes) {
    addressTimer = setTimeout(writeAddress, ADDRESS_BUDGET.retry);
    return;
  }
  addressWrites.push(performance.now());
  history.replaceState(null, "", `#${place.view}/${detail.start + place.cycle}/${place.slot}/${detail.core}`);
}

function followAddress() {
  const [name, cycle, slot, core = 0] = location.hash.slice(1).split("/");
  const partition = partitions.findIndex((it) => it.core === Number(core) && it.warps[Number(slot)]);
  const usual = index.program ? "program" : index.titles.length > 1 ? "compare" : "summary";
  const changes = { view: Object.hasOwn(VIEWS, name) ? name : usual, ...(partition >= 0 && { partition, slot: Number(slot) }) };
  byId("tip").hidden = true;
  if (/^\d+$/.test(cycle)) goToCycle(Number(cycle), changes);
  else go(changes);
}
