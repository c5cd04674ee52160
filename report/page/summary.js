// The totals of the whole launch.

/** @param {HTMLElement} section */
function summaryView(section) {
  const all = total(data.listing.code);
  section.append(
    data.error ? html("div.card.error", {}, html("h2", {}, "The launch did not finish"), html("pre", {}, data.error)) : "",
    ...data.warnings.map(warningCard),
    data.estimatedCycles ? hint(`The RTL ran only the start of this launch. The whole would take about ${plural(data.estimatedCycles, "cycle")}.`) : "",
    html("div.tiles", {}, tiles(all)),
    findingsCard(data),
    html("div.columns", {}, usesCard(data), historyCard()),
    html("div.columns", {}, resourcesCard(data), rooflineCard(data)),
    html("div.columns.three", {}, occupancyCard(), memoryCard(), unitsCard()),
    html("div.columns.tops", {}, listCard("Hardware counters", counters, "counters"), listCard("Configuration", data.config, "config")),
  );
}

/** @param {Run["warnings"][0]} warning */
function warningCard({ message, source }) {
  return html("div.card.warning", {}, html("b", {}, "Warning"), source && [" at ", lineLink(data, ...source)], `: ${message}`);
}

/** @param {ReturnType<typeof total>} all */
function tiles(all) {
  const { cycles, warp_instructions: instructions, thread_instructions: threads } = counters;
  const { dcache_hits: hits, dcache_misses: misses } = counters;
  /** @param {string} id @param {string} label @param {string} value @param {string} note */
  const tile = (id, label, value, note) =>
    html("div.tile", {}, html("span", {}, label), html("b", { id }, value), html("small", {}, note));
  /** @param {number} number @param {number} whole @param {number} digits */
  const ratio = (number, whole, digits) => (number / Math.max(whole, 1)).toFixed(digits);
  return [
    tile("cycles", "Cycles", count(cycles), data.checked ? "✓ the RTL agrees with the model" : data.estimatedCycles ? "of the sample" : "not checked to the end"),
    tile("ipc", "IPC", ratio(instructions, cycles, 3), plural(instructions, "warp instruction")),
    tile("lane-use", "Lane use", percent(all.threads, all.capacity), `${ratio(threads, instructions, 1)} of ${ratio(all.capacity, all.issues, 0)} threads active`),
    tile("occupancy", "Occupancy", percent(all.time, cycles * cores * Number(data.config.warps)), `${ratio(all.time, cycles * cores, 1)} of ${data.config.warps} warps resident`),
    tile("hit-rate", "L1 hit rate", hits + misses ? percent(hits, hits + misses) : "–", plural(hits + misses, "load request")),
  ];
}

function historyCard() {
  const { history, sliceCycles } = data.profile;
  const cycles = sum(history.map(sum)) / partitions.length;
  const layers = USES.map((use, kind) => {
    /** @param {number[]} slice @param {number} index */
    const column = (slice, index) => {
      const [below, own] = [sum(slice.slice(0, kind)), slice[kind]].map((amount) => amount / Math.max(sum(slice), 1));
      const width = sum(slice) / partitions.length;
      return own ? `M${index * sliceCycles} ${1 - below}h${width}v${-own}h${-width}z` : "";
    };
    return svg("path", { d: history.map(column).join(""), fill: use.colour, "shape-rendering": "crispEdges" }, svg("title", {}, use.label));
  });
  const shown = { marginLeft: percent(detail.start, cycles, 2), width: percent(detail.cycles, cycles, 2) };
  const isPartial = detail.cycles < cycles;
  return card("The same over time",
    hint(isPartial ? windowNote() : "The timeline and the stepper show all of these cycles."),
    svg("svg", { class: "history", viewBox: `0 0 ${Math.max(cycles, 1)} 1`, preserveAspectRatio: "none" }, layers),
    isPartial && detail.cycles > 0 && html("a.window", { href: "#timeline", style: shown, title: "The cycles of the timeline" }),
    html("div.axis", {}, html("span", {}, "0"), html("span", {}, plural(cycles, "cycle"))));
}

function windowNote() {
  const shown = detail.cycles
    ? `The timeline and the stepper show cycles ${count(detail.start)} to ${count(detail.start + detail.cycles - 1)}.`
    : "The launch ended before the chosen cycles.";
  return [shown, " Choose others with ", html("code", {}, "--report-cycles A..B"), "."];
}

function occupancyCard() {
  const { blocks, limit, resources } = data.occupancy;
  const resident = Math.min(blocks, Math.ceil(product(data.grid) / cores));
  /** @param {string} key */
  const row = (key) => {
    const [needed, available] = resources[key];
    const kind = { label: "in use", colour: key === limit && resident === blocks ? "var(--alarm)" : "var(--accent)" };
    return html("tr", {},
      html("td", {}, html("code", {}, key), html("small", {}, `${count(needed)} a block, of ${count(available)}`)),
      html("td.wide", {}, bar([kind], [resident * needed], available)),
      html("td.number", {}, percent(resident * needed, available)));
  };
  const cause = resident < blocks ? `the grid (${blocks} would fit)` : html("code", {}, limit);
  return card("Occupancy",
    html("p", { id: "limit" }, `${plural(resident, "block")} at once${cores > 1 ? " on a core" : ""}, limited by `, cause, "."),
    table([], ["warps", "registers", "shared_bytes"].map(row)),
    hint(`Each thread has ${plural(data.registers, "register")}.`));
}

function memoryCard() {
  const { globalRequests, globalSectors, sharedRequests, bankConflicts } = data.traffic ?? {};
  /** @param {string} label @param {string} value @param {string} [note] */
  const fact = (label, value, note) =>
    html("tr", {}, html("td", {}, label, note && html("small", {}, note)), html("td.number", {}, value));
  /** @param {string} label @param {number} hits @param {number} misses */
  const cache = (label, hits, misses) =>
    hits + misses > 0 && fact(label, percent(hits, hits + misses), `${plural(hits, "hit")}, ${plural(misses, "miss", "misses")}`);
  const requests = counters.load_requests + counters.store_requests;
  const shared = counters.shared_loads + counters.shared_stores;
  const rows = [
    globalRequests > 0 && fact("Coalescing", (globalSectors / globalRequests).toFixed(1), `32-byte sectors for each of ${plural(globalRequests, "warp request")}`),
    requests > 0 && fact("Requests to the caches", count(requests), `for ${plural(counters.thread_loads, "load")}, ${plural(counters.thread_stores, "store")} and any atomics`),
    cache("Data cache hits", counters.dcache_hits, counters.dcache_misses),
    cache("Constant cache hits", counters.ccache_hits, counters.ccache_misses),
    cache("Texture cache hits", counters.texture_hits, counters.texture_misses),
    cache("L2 hits", counters.l2_hits, counters.l2_misses),
    shared > 0 && fact("Shared memory replays", count(counters.shared_replays), `for ${plural(shared, "word")}, on ${plural(lanes, "bank")}`),
    sharedRequests > 0 && fact("Conflicts on CUDA's 32 banks", count(bankConflicts), `in ${plural(sharedRequests, "warp request")}`),
    counters.thread_atomics > 0 && fact("Atomics", count(counters.thread_atomics)),
    fact("Instruction cache misses", count(counters.icache_misses)),
  ];
  return card("Memory", table([], rows));
}

function unitsCard() {
  // A core has one load/store unit, and each of its schedulers has the other units.
  /** @param {string} counter */
  const whole = (counter) => (counter === "memory_beats" ? counters.cycles * cores : issueCyclesInAll);
  /** @param {string[]} unit */
  const unitRow = ([label, counter, colour = "var(--accent)"]) =>
    html("tr", {},
      html("td", {}, label),
      html("td.wide", {}, bar([{ label: "cycles", colour }], [counters[counter]], whole(counter))),
      html("td.number", {}, percent(counters[counter], whole(counter))));
  const rows = [
    ["Integer", "integer_beats"],
    ["FP32", "float_beats"],
    ["Special functions", "special_beats"],
    ...UNITS.slice(2).map(({ label, counter }) => [label, counter]),
    ["Load/store", "memory_beats"],
    ["Register bank conflicts", "bank_conflict_cycles", USES.find((use) => use.name === "register_bank").colour],
  ];
  return card("Units",
    html("p", {}, `A warp takes ${plural(32 / lanes, "beat")} on ${plural(lanes, "lane")}.`),
    table([], rows.map(unitRow)),
    hint("The share of cycles in which a beat enters a unit, or a read waits for a bank. ",
      `${plural(counters.divergent_branches, "branch", "branches")} split a warp.`));
}

/** @param {string} title @param {Record<string, string | number>} values @param {string} id */
function listCard(title, values, id) {
  /** @param {[string, string | number]} entry */
  const entry = ([name, value]) =>
    html("div", { "data-name": name }, html("code", {}, name), html("span", {}, isNaN(Number(value)) ? value : count(Number(value))));
  return html("details.card", {},
    html("summary", {}, html("h2", {}, title)),
    html("div.list", { id }, Object.entries(values).map(entry)));
}
