// The core in one cycle.

/** How many instructions are listed on each side of the chosen warp's. */
const NEAR_PCS = 5;

class Stepper {
  /** @param {HTMLElement} section */
  constructor(section) {
    this.section = section;
    /**
     * The list of warps and the chosen slot, as they were last drawn.
     * @type {HTMLElement}
     */
    this.warps = null;
    this.slot = -1;
  }

  update() {
    const { cycle, slot } = place;
    const use = useAt(cycle);
    const headings = [">Slot", "Warp", "State", "Active threads", "Instruction buffer", "Scoreboard"];
    const warps = html("div.rows", {}, table(headings, detail.usedSlots.map((it) => warpRow(it, cycle))));
    const scrolled = this.warps?.scrollTop ?? 0;
    this.section.replaceChildren(
      html("div.columns.stepper", {},
        html("div", {},
          html("div.card", { id: "warp-table" },
            html("div.toolbar", {}, html("h2", {}, "Warps"), html("span.faint", {}, use === USES[0] ? "The scheduler is" : "The scheduler is held up by"), chip(use)),
            warps),
          card("Register banks, collectors and units", datapath(cycle)),
          card("Memory system", memorySystem(cycle))),
        html("div", {}, stackCard(slot, cycle), codeCard(slot, cycle))));
    // The list stays where the user has put it, unless another warp has been chosen and is out of sight.
    const [{ offsetTop: top = 0, offsetHeight: height = 0 } = {}] = select(warps, "tr.chosen");
    warps.scrollTop = slot === this.slot ? scrolled : clamp(scrolled, top + height - warps.clientHeight, top - height);
    [this.warps, this.slot] = [warps, slot];
  }
}

/**
 * The stack, bottom first, with the top's PC brought up to date.
 * @param {Warp} warp @param {number} cycle
 */
function stackAt(warp, cycle) {
  const numbers = warp.stack.at(cycle) ?? [];
  const entries = range(numbers.length / 3).map((level) => numbers.slice(3 * level, 3 * level + 3));
  if (entries.length > 0) entries.at(-1)[1] = warp.next.at(cycle)[0];
  return entries;
}

/**
 * The instructions that have issued and have yet to write their results.
 * @param {Warp} warp @param {number} cycle
 */
function reservations(warp, cycle) {
  return warp.between(cycle, cycle + 1).filter((it) => it.entry >= 0 && it.entered[QUEUE] <= cycle);
}

/** @param {number} slot @param {number} cycle */
function warpRow(slot, cycle) {
  const warp = detail.warps[slot];
  const [state] = warp.state.at(cycle) ?? [];
  const [next, isBuffered] = warp.next.at(cycle) ?? [];
  const top = stackAt(warp, cycle).at(-1);
  const writes = (isBuffered && code.get(next)?.writes) || [];
  const words = isBuffered ? assembly(next).split(/\W+/) : [];
  /** @param {Passage} passage */
  const reservation = ({ pc, entry }) => {
    const names = code.get(pc)?.writes ?? [];
    const where = data.config.scoreboard === "entries" ? `Entry ${entry}: ` : "";
    const isAwaited = names.some((name) => words.includes(name) || writes.includes(name));
    return html(isAwaited ? "code.pending.needed" : "code.pending", { title: `${where}${assembly(pc)}` }, names.join(" "));
  };
  const buffered = [next & ~1, next | 1].filter((pc) => isBuffered === 1 && pc >= next);
  return html(slot === place.slot ? "tr.chosen" : "tr", { "data-slot": slot, onclick: () => go({ slot }) },
    html("td.number", {}, slot),
    html("td.faint.name", {}, warp.name(cycle)),
    html("td.state", {}, state !== undefined && chip(STATES[state])),
    html("td.threads", {}, top && mask(top[2])),
    html("td.buffered", {}, buffered.map((pc) => html("div", {}, instruction(pc)))),
    html("td.scoreboard", {}, reservations(warp, cycle).map(reservation)));
}

/**
 * A PC, with its label if the source is assembly that gives it one.
 * @param {number} pc
 */
function labelled(pc) {
  const { file, text } = sourceOf(pc) ?? {};
  const name = file?.endsWith(".s") && text.match(/^\s*(\w+):/)?.[1];
  return html("span", { title: assembly(pc) }, name && html("b", {}, `${name} `), pc);
}

/** @param {number} slot @param {number} cycle */
function stackCard(slot, cycle) {
  const entries = stackAt(detail.warps[slot], cycle);
  const [title, heading, about] = hasIndependentThreads
    ? ["Paths", "State", "One path runs at a time. When it stops, the ready one with the lowest PC is next."]
    : ["SIMT stack", ">Rejoin", "The top entry runs from its next PC until it reaches the one at which it rejoins."];
  /** @param {number[]} entry @param {number} level */
  const row = ([point, next, threads], level) =>
    html(level === entries.length - 1 ? "tr.chosen" : "tr", {},
      hasIndependentThreads
        ? html("td", {}, data.pathStates[point] ?? "active")
        : html("td.number", {}, point === data.noReconvergence ? "–" : labelled(point)),
      html("td.number", {}, labelled(next)),
      html("td", {}, mask(threads)));
  return html("div.card", { id: "stack" },
    html("h2", {}, `${title} of slot ${slot}`),
    entries.length ? table([heading, ">Next", "Threads"], entries.map(row).reverse()) : hint("No warp is running here."),
    entries.length > 0 && hint(about));
}

/** @param {number} slot @param {number} cycle */
function codeCard(slot, cycle) {
  const warp = detail.warps[slot];
  const [, pc] = warp.state.at(cycle) ?? [];
  const passages = warp.between(cycle, cycle + 1);
  const near = pc === undefined ? [] : range(2 * NEAR_PCS + 1).map((at) => Math.max(pc, NEAR_PCS) - NEAR_PCS + at);
  const pcs = [...new Set([...near, ...passages.map((it) => it.pc)])].filter((it) => code.has(it)).sort((a, b) => a - b);
  /** @param {Passage} passage */
  const stage = (passage) => {
    const { label, colour, about } = STAGES[passage.stageAt(cycle)];
    return html("span.stage", { title: about, style: { background: colour } }, label);
  };
  /** @param {number} at */
  const row = (at) =>
    html(at === pc ? "tr.chosen" : "tr", {},
      html("td.code", {}, instruction(at)),
      html("td.number", {}, passages.filter((it) => it.pc === at).map(stage)));
  const source = sourceOf(pc);
  return html("div.card", { id: "near" },
    html("h2", {}, "Its instructions"),
    table([], pcs.map(row)),
    source && html("pre.line", {}, html("small", {}, `${source.file}:${source.line}`), source.text.trim()));
}
