// The source beside its assembly, with what happened at each line.

/** How many of a line's splits are listed. */
const MOST_SPLITS = 24;

/** The instructions of each line, by its key: the number of its file, a colon, and its own number. */
const linesOfCode = new Map(data.listing.code.map((it) => [it.place?.join(":"), /** @type {Instruction[]} */ ([])]));
data.listing.code.forEach((it) => linesOfCode.get(it.place?.join(":")).push(it));

/**
 * Null if the page lacks the line.
 * @param {string} file @param {number} line
 */
function lineKey(file, line) {
  const key = `${data.listing.files.findIndex((it) => it.name === file)}:${line}`;
  return linesOfCode.has(key) ? key : null;
}

const lineProfiles = new Map((data.analysis?.lines ?? []).map((it) => [lineKey(it.file, it.line), it]));

/** @param {HTMLElement} section */
function sourceView(section) {
  const { files, code: instructions, omitted } = data.listing;
  const whole = total(instructions).time;
  /** @param {Instruction[][]} groups */
  const longest = (groups) => groups.reduce((most, group) => Math.max(most, total(group).time), 1);
  const [longestLine, longestInstruction] = [longest([...linesOfCode.values()]), longest(instructions.map((it) => [it]))];

  const sourceRows = files.flatMap(({ name, lines }, file) => [
    html("tr.file", {}, html("td", { colspan: 7 }, name)),
    lines.map(([number, text], at) => {
      const [key, isAfterGap] = [`${file}:${number}`, at > 0 && lines[at - 1][0] + 1 < number];
      return html(isAfterGap ? "tr.gap" : "tr", linesOfCode.has(key) ? { "data-line": key, tabindex: 0 } : {},
        html("td.number.faint", {}, number),
        html("td.code", {}, html("div.text", {}, text), lineNotes(lineProfiles.get(key))),
        countCells(linesOfCode.get(key) ?? [], longestLine, whole));
    }),
  ]);
  const assemblyRows = instructions.map((it) =>
    html("tr", { "data-line": it.place?.join(":") ?? `pc ${it.pc}`, "data-pc": it.pc, tabindex: 0 },
      html("td.number.faint", {}, it.pc),
      html("td.code", {}, html("div.text", {}, it.text)),
      countCells([it], longestInstruction, whole)));

  const headings = [">Issued", ">Lanes", ">Splits", "Warps' time", ">"];
  /** @param {string} id @param {string[]} first @param {Child} rows */
  const pane = (id, first, rows) => html("div.card.pane", { id, onclick: onRow, onkeydown: onRow }, table([...first, ...headings], rows));
  section.append(
    hint("Lanes is the share of the warps' threads that were active, and Splits counts divergent branches. Each cycle that a ",
      "warp spends is charged to the instruction that it waits to issue, or to its barrier. ",
      files.length ? "Choose a row to find its counterpart, and the cycles in which it splits a warp." : "The source was not found.",
      omitted > 0 && ` ${plural(omitted, "more instruction")} ran, and are left out.`),
    legend(STATES),
    html("p", { id: "splits", role: "status" }),
    html(files.length ? "div.columns.source.tops" : "div", {},
      files.length > 0 && pane("source-lines", [">Line", "Source"], sourceRows),
      pane("assembly", [">PC", "Assembly"], assemblyRows)));
}

/**
 * What the profiler counted at a line.
 * @param {LineProfile} [line]
 */
function lineNotes(line) {
  if (!line) return null;
  const { cycles, global_requests: requests, global_sectors: sectors, ideal_sectors: ideal, hits, misses } = line;
  /** @param {boolean} isBad @param {string} text */
  const note = (isBad, text) => html(isBad ? "span.note.bad" : "span.note", {}, text);
  const notes = [
    cycles >= counters.cycles / 50 && note(false, `causes ${share(cycles, counters.cycles)} of the cycles`),
    requests > 0 && note(sectors >= 2 * ideal, `${(sectors / requests).toFixed(1)} sectors, ideally ${(ideal / requests).toFixed(1)}`),
    hits + misses > 0 && note(false, `${percent(hits, hits + misses)} L1 hits`),
    line.bank_conflicts > 0 && note(true, plural(line.bank_conflicts, "bank conflict")),
    line.spills > 0 && note(true, plural(line.spills, "spill")),
    line.software_doubles > 0 && note(true, `${count(line.software_doubles)} for software f64`),
  ];
  return notes.some(Boolean) && html("div.notes", {}, notes);
}

/** @param {Instruction[]} instructions @param {number} longest @param {number} whole */
function countCells(instructions, longest, whole) {
  const { issues, threads, capacity, divergences, requests, replays, states, time } = total(instructions);
  const memory = [requests > 0 && plural(requests, "cache request"), replays > 0 && plural(replays, "replay")];
  return [
    html("td.number.issues", { title: memory.filter(Boolean).join(", ") }, issues ? count(issues) : ""),
    html(threads < capacity ? "td.number.lanes.partial" : "td.number.lanes.faint", {}, issues ? percent(threads, capacity) : ""),
    html("td.number.splits", {}, divergences ? count(divergences) : ""),
    html("td.time", {}, time > 0 && bar(STATES, states, longest)),
    html("td.number.share.faint", {}, time ? share(time, whole) : ""),
  ];
}

/**
 * A click, Enter or Space chooses a row. The arrows go from row to row.
 * @param {KeyboardEvent | MouseEvent} event
 */
function onRow(event) {
  const [pane, target] = /** @type {HTMLElement[]} */ ([event.currentTarget, event.target]);
  const rows = select(pane, "tr[data-line]");
  const distance = "key" in event ? { Enter: 0, " ": 0, ArrowUp: -1, ArrowDown: 1 }[event.key] : 0;
  const row = rows[rows.indexOf(target.closest("tr")) + distance];
  if (!row) return;
  event.preventDefault();
  row.focus();
  chooseLine(row);
}

/**
 * Opens this view at a line.
 * @param {string} key
 */
function showLine(key) {
  openView("source");
  const row = select(byId("source-lines"), `tr[data-line="${key}"]`)[0];
  row?.focus();
  if (row) chooseLine(row);
}

/**
 * Marks every row of the same line, scrolls the other pane to the first, and lists the line's splits.
 * @param {HTMLElement} chosen
 */
function chooseLine(chosen) {
  const { line, pc } = chosen.dataset;
  for (const pane of select(document, ".pane")) {
    for (const row of select(pane, "tr[data-line]")) row.classList.toggle("chosen", row.dataset.line === line);
    const [first] = select(pane, ".chosen");
    if (first && !pane.contains(chosen)) pane.scrollTop = first.offsetTop - pane.clientHeight / 3;
  }
  byId("splits").replaceChildren(html("span", {}, splitLinks(linesOfCode.get(line) ?? [code.get(Number(pc))])));
}

/**
 * Leads to each cycle of the window in which one of these instructions splits a warp.
 * @param {Instruction[]} instructions
 */
function splitLinks(instructions) {
  const branches = instructions.filter((it) => it.tally?.divergences).map((it) => it.pc);
  if (branches.length === 0) return html("span.faint", {}, "This line splits no warp.");
  const splits = partitions.flatMap(({ warps, start, cycles, core }) =>
    warps.flatMap((warp, slot) =>
      warp.passages
        .filter((it) => branches.includes(it.pc) && it.execute !== 0 && it.execute !== it.active)
        .filter((it) => it.entered[ISSUE] >= 0 && it.entered[ISSUE] < cycles)
        .map((it) => ({ cycle: start + it.entered[ISSUE], slot, core }))));
  if (splits.length === 0) return ["This line splits warps only in other cycles. ", windowNote()];
  const links = splits
    .sort((a, b) => a.cycle - b.cycle)
    .slice(0, MOST_SPLITS)
    .map(({ cycle, slot, core }) => [" ", html("a", { href: `#stepper/${cycle}/${slot}/${core}`, title: `Slot ${slot}` }, count(cycle))]);
  return ["This line splits a warp in cycles", links, splits.length > MOST_SPLITS && ` and ${count(splits.length - MOST_SPLITS)} more`];
}
