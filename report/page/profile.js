// The profiler's view of a launch. Two launches can have these cards side by side.

/** In pixels. */
const ROOFLINE = { width: 420, height: 230, left: 44, right: 14, top: 12, bottom: 36 };

/** @param {Run} run */
const countersOf = (run) => Object.fromEntries(run.profile.counters);

/**
 * The cycles of each of `USES`, summed over the schedulers.
 * @param {Run} run
 */
const usesOf = (run) => USES.map((_, kind) => sum(run.profile.history.map((slice) => slice[kind])));

/**
 * A place in the source. In the launch that is open, it leads to its line.
 * @param {Run} run @param {string} file @param {number} line
 */
function lineLink(run, file, line) {
  const [text, key] = [`${file.split("/").at(-1)}:${line}`, lineKey(file, line)];
  if (run !== data || key === null) return html("code", { title: file }, text);
  /** @param {Event} event */
  const onclick = (event) => {
    event.preventDefault();
    showLine(key);
  };
  return html("a", { href: "#source", title: file, onclick }, html("code", {}, text));
}

/** @param {Run} run */
function findingsCard(run) {
  const cycles = countersOf(run).cycles;
  const items = (run.analysis?.findings ?? []).slice(0, 4).map((it) =>
    html("li", { "data-kind": it.kind },
      lineLink(run, it.file, it.line),
      it.cycles !== null && html("b", {}, ` about ${plural(it.cycles, "cycle")} (${percent(it.cycles, cycles)})`),
      `: ${it.message}.`,
      html("small", {}, it.advice)));
  const nothing = run.checked || run.estimatedCycles ? "No habit of the kernel costs 2% of its cycles." : "Findings need a launch that was checked to its end.";
  return card("What costs most", items.length ? html("ol.findings", {}, items) : hint(nothing));
}

/** @param {Run} run */
function usesCard(run) {
  const amounts = usesOf(run);
  const whole = sum(amounts);
  const rows = USES.map((use, kind) =>
    amounts[kind] > 0 &&
    html("tr", { "data-use": use.name },
      html("td", {}, chip(use)),
      html("td.wide", {}, bar([use], [amounts[kind]], whole)),
      html("td.number", {}, count(amounts[kind])),
      html("td.number.faint", {}, percent(amounts[kind], whole, 1))));
  const who = run.details.length > 1 ? `each of the ${run.details.length} schedulers` : "the scheduler";
  return card("Where the cycles went", hint(`In a cycle, ${who} issues, or waits for one of these.`), table([], rows));
}

/** @param {Run} run */
function resourcesCard(run) {
  const { resources = [], limit, verdict } = run.analysis ?? {};
  const rows = resources.map(({ label, share }) =>
    html("tr", {},
      html("td", {}, label),
      html("td.wide", {}, bar([{ label: "percent", colour: label === limit?.label ? "var(--alarm)" : "var(--accent)" }], [100 * share], 100)),
      html("td.number", {}, percent(share, 1))));
  const words = (verdict ?? "This needs a launch that ran to its end on the RTL.").split("`");
  return card("Share of each peak", html("p.verdict", {}, words.map((text, at) => (at % 2 ? html("code", {}, text) : text))), table([], rows));
}

/** @param {Run} run */
function rooflineCard(run) {
  if (!run.analysis?.roofline) return null;
  const { kind, intensity, achieved, peak, bandwidth } = run.analysis.roofline;
  const { width, height, left, right, top, bottom } = ROOFLINE;
  const ridge = peak / bandwidth;
  const [leastX, mostX] = [Math.min(ridge, intensity) / 8, Math.max(ridge, intensity) * 8];
  const [leastY, mostY] = [Math.min(achieved / 2, leastX * bandwidth), Math.max(peak, achieved) * 2];
  /** @param {number} value */
  const x = (value) => left + ((width - left - right) * Math.log(value / leastX)) / Math.log(mostX / leastX);
  /** @param {number} value */
  const y = (value) => height - bottom - ((height - top - bottom) * Math.log(value / leastY)) / Math.log(mostY / leastY);
  /** @param {number} least @param {number} most */
  const decades = (least, most) => range(19).map((power) => Number(`1e${power - 9}`)).filter((it) => least <= it && it <= most);
  const figure = svg("svg", { class: "roofline", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Roofline" },
    decades(leastX, mostX).map((it) => [
      svg("path", { class: "grid", d: `M${x(it)} ${top}V${height - bottom}` }),
      svg("text", { x: x(it), y: height - bottom + 14, "text-anchor": "middle" }, it),
    ]),
    decades(leastY, mostY).map((it) => [
      svg("path", { class: "grid", d: `M${left} ${y(it)}H${width - right}` }),
      svg("text", { x: left - 6, y: y(it) + 4, "text-anchor": "end" }, it),
    ]),
    svg("path", { class: "roof", d: `M${left} ${y(leastX * bandwidth)}L${x(ridge)} ${y(peak)}H${width - right}` }),
    svg("text", { x: width - right, y: y(peak) - 6, "text-anchor": "end" }, `peak ${count(peak)}`),
    svg("circle", { cx: x(intensity), cy: y(achieved), r: 5 }),
    svg("text", { x: (width + left) / 2, y: height - 4, "text-anchor": "middle" }, "operations for each byte of DRAM traffic"));
  return card("Roofline", figure,
    hint(`The dot is ${achieved.toPrecision(3)} ${kind} operations a cycle, at ${intensity.toPrecision(3)} a byte. `,
      `The slope is the DRAM's ${count(bandwidth)} bytes a cycle.`));
}
