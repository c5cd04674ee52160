// The source beside its assembly, with what happened at each line.

function sourceView(section) {
  const { files, code: instructions, omitted } = data.listing;
  const keyOf = (place) => place?.join(":") ?? "";
  const byLine = new Map();
  for (const it of instructions) {
    if (!byLine.has(keyOf(it.place))) byLine.set(keyOf(it.place), []);
    byLine.get(keyOf(it.place)).push(it);
  }
  const whole = total(instructions).time;
  const longest = (groups) => groups.reduce((most, group) => Math.max(most, total(group).time), 1);
  const [longestLine, longestInstruction] = [longest([...byLine.values()]), longest(instructions.map((it) => [it]))];

  const sourceRows = files.flatMap(({ name, lines }, file) => [
    html("tr.file", {}, html("td", { colspan: 7 }, name)),
    lines.map(([number, text], index) => {
      const [key, isAfterGap] = [keyOf([file, number]), index > 0 && lines[index - 1][0] + 1 < number];
      return html(isAfterGap ? "tr.gap" : "tr", { "data-line": byLine.has(key) && key },
        html("td.number.faint", {}, number),
        html("td.code", {}, text),
        countCells(byLine.get(key) ?? [], longestLine, whole));
    }),
  ]);
  const assemblyRows = instructions.map((it) =>
    html("tr", { "data-line": it.place && keyOf(it.place), "data-pc": it.pc },
      html("td.number.faint", {}, it.pc),
      html("td.code", { title: it.text }, it.text),
      countCells([it], longestInstruction, whole)));

  const headings = [">Issued", ">Lanes", ">Splits", "Warps' time", ">"];
  const pane = (id, first, rows) => html("div.card.pane", { id }, table([...first, ...headings], rows));
  const panes = html(files.length ? "div.columns.source.tops" : "div", { onclick: (event) => chooseLine(event.target, panes) },
    files.length > 0 && pane("source-lines", [">Line", "Source"], sourceRows),
    pane("assembly", [">PC", "Assembly"], assemblyRows));
  section.append(
    hint("Lanes is the share of threads that were active, and Splits counts divergent branches. Each cycle that a warp ",
      "spends is charged to the instruction that it waits to issue, or to its barrier. ",
      files.length ? "Click a row to find its counterpart." : "The source was not found.",
      omitted > 0 && ` ${plural(omitted, "more instruction")} ran, and are left out.`),
    legend(STATES),
    panes);
}

function countCells(instructions, longest, whole) {
  const { issues, threads, divergences, requests, replays, states, time } = total(instructions);
  const memory = [requests > 0 && plural(requests, "cache request"), replays > 0 && plural(replays, "replay")];
  return [
    html("td.number.issues", { title: memory.filter(Boolean).join(", ") }, issues ? count(issues) : ""),
    html(threads < 32 * issues ? "td.number.partial" : "td.number.faint", {}, issues ? percent(threads, 32 * issues) : ""),
    html("td.number.splits", {}, divergences ? count(divergences) : ""),
    html("td.time", {}, time > 0 && bar(STATES, states, longest)),
    html("td.number.faint", {}, time ? percent(time, whole) : ""),
  ];
}

/** Marks every row of the line that was clicked, and scrolls the other pane to the first. */
function chooseLine(clicked, panes) {
  const line = clicked.closest("tr")?.dataset.line;
  for (const row of panes.querySelectorAll("tr[data-line]")) row.classList.toggle("chosen", row.dataset.line === line);
  for (const pane of panes.querySelectorAll(".pane")) {
    const first = pane.querySelector(".chosen");
    if (first && !pane.contains(clicked)) pane.scrollTop = first.offsetTop - pane.clientHeight / 3;
  }
}
