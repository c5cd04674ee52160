// Two launches side by side.

/** @param {HTMLElement} section */
function compareView(section) {
  const other = chosenLaunch("other", (launch + 1) % index.titles.length);
  const runs = [data, readLaunch(other)];
  /** @param {string} key @param {number} chosen */
  const chooser = (key, chosen) => {
    const options = index.titles.map((title, value) => html("option", { value, selected: value === chosen }, `${value}: ${shorten(title, 60)}`));
    const onchange = () => {
      const query = new URLSearchParams({ launch: String(launch), other: String(other), [key]: control(key).value });
      location.assign(`?${query}#compare`);
    };
    return html("div.card.chooser", {},
      html("label", {}, key === "launch" ? "A " : "B ", html("select", { id: key, onchange }, options)),
      html("a", { href: launchAddress(chosen) }, "Open"));
  };
  /** @param {(run: Run) => Child} cardOf */
  const both = (cardOf) => html("div.columns", {}, runs.map((run, at) => html("div.side", { "data-side": "AB"[at] }, cardOf(run))));
  section.append(
    html("div.columns", {}, chooser("launch", launch), chooser("other", other)),
    html("div.columns", {}, headlineCard(runs), cyclesCard(runs)),
    both(findingsCard),
    both(resourcesCard),
    html("div.columns.tops", {},
      differenceCard("Counters that differ", runs.map(countersOf)),
      differenceCard("Keys that differ", runs.map((run) => run.config))));
}

/** @param {string} name @param {(string | number)[]} values */
function comparedRow(name, values) {
  const [a, b] = values.map(Number);
  const cells = values.map((value) => html("td.number", {}, isNaN(Number(value)) ? (value ?? "–") : count(Number(value))));
  return html("tr", { "data-name": name }, html("td.long", {}, name), cells, html("td.number.faint", {}, a > 0 && b >= 0 && `× ${(b / a).toFixed(2)}`));
}

/** @param {Run[]} runs */
function headlineCard(runs) {
  /** @type {[string, (run: Run) => number][]} */
  const figures = [
    ["Cycles", (run) => run.estimatedCycles ?? countersOf(run).cycles],
    ["Warp instructions", (run) => countersOf(run).warp_instructions],
    ["Threads", (run) => product([...run.grid, ...run.block])],
    ["Registers a thread", (run) => run.registers],
    ["Sectors", (run) => run.traffic?.globalSectors],
    ["Bank conflicts", (run) => run.traffic?.bankConflicts],
  ];
  const caveat = runs.some((run) => run.error || run.estimatedCycles) && hint("A launch that was sampled, or did not finish, has the counters of its start only.");
  return card("Totals", table(["", ">A", ">B", ">B / A"], figures.map(([name, figure]) => comparedRow(name, runs.map(figure)))), caveat);
}

/**
 * Both launches' cycles by their cause, on one scale.
 * @param {Run[]} runs
 */
function cyclesCard(runs) {
  const amounts = runs.map((run) => usesOf(run).map((cycles) => Math.round(cycles / run.details.length)));
  const longest = Math.max(...amounts.map(sum));
  const bars = amounts.map((it, at) => html("tr", {}, html("td", {}, "AB"[at]), html("td.whole", {}, bar(USES, it, longest))));
  const rows = USES.map((use, kind) =>
    amounts.some((it) => it[kind] >= longest / 200) &&
    html("tr", {}, html("td", {}, chip(use)), amounts.map((it) => html("td.number", {}, count(it[kind])))));
  return card("Where the cycles went", table([], bars), table(["", ">A", ">B"], rows));
}

/** @param {string} title @param {Record<string, string | number>[]} lists */
function differenceCard(title, lists) {
  const names = Object.keys({ ...lists[0], ...lists[1] }).filter((name) => lists[0][name] !== lists[1][name]);
  const rows = names.map((name) => comparedRow(name, lists.map((list) => list[name])));
  return card(title, rows.length ? table(["", ">A", ">B", ">B / A"], rows) : hint("None."));
}
