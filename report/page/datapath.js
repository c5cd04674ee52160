// The register banks, the crossbar, the collectors and the units in one cycle, as a diagram.
// A bank's wire runs across and a collector's runs down, and a dot joins them where a row passes.

/** In pixels. */
const DATAPATH = { width: 1040, bank: 210, bankRow: 46, top: 22, collector: 212, unit: 70, narrowestUnit: 176, character: 6.9 };

/** @typedef {ReturnType<typeof layOut>} Layout */
/** @typedef {{ slots: number[][], reads: number[][], shown: number }} Collector */

/** Where the parts are. The units take the whole width, beneath the banks too. */
function layOut() {
  const { width, bank, bankRow, top, narrowestUnit } = DATAPATH;
  const left = bank + 26;
  const right = Math.max(width, left + 170 * detail.collectors.length, narrowestUnit * UNITS.length);
  const [pitch, unitPitch] = [(right - left) / detail.collectors.length, Math.min(right / UNITS.length, 400)];
  const collectorTop = top + detail.writes.length * bankRow + 14;
  return {
    left,
    right,
    pitch,
    unitPitch,
    collectorTop,
    unitTop: collectorTop + DATAPATH.collector + 36,
    /** @param {number} index */
    bankY: (index) => top + index * bankRow + (bankRow - 6) / 2,
    /** @param {number} index */
    collectorX: (index) => left + pitch * (index + 0.5),
    /** @param {number} unit */
    unitX: (unit) => right - unitPitch * (unit + 0.5),
  };
}

/** @param {number} cycle */
function datapath(cycle) {
  const layout = layOut();
  const [{ top }, { left, right, collectorTop }] = [DATAPATH, layout];
  const collectors = detail.collectors.map((it) => ({
    slots: it.slots.map((slot) => slot.at(cycle)),
    reads: it.reads.map((read) => read.at(cycle)).filter(Boolean),
    shown: it.shown.at(cycle)?.[0],
  }));
  const viewBox = `0 0 ${right} ${layout.unitTop + DATAPATH.unit + 2}`;
  return svg("svg", { id: "datapath", viewBox, style: { minWidth: `${0.8 * right}px`, maxWidth: `${1.1 * right}px` } },
    svg("rect", { class: "crossbar", x: left, y: top - 20, width: right - left - 4, height: collectorTop - top + 10, rx: 8 }),
    label("faint", left + 10, top - 4, "Crossbar"),
    keyPart(collectorTop + 16),
    detail.writes.map((write, index) => bankPart(index, write.at(cycle), collectors, layout)),
    collectors.map((collector, index) => collectorPart(index, collector, layout)),
    detail.beats.map((beat, unit) => unitPart(unit, beat.at(cycle), layout)));
}

/** @param {string} kind @param {number} x @param {number} y @param {string} text */
const label = (kind, x, y, text, room = Infinity) => svg("text", { class: kind, x, y }, shorten(text, room / DATAPATH.character));
/** @param {unknown} isBusy @param {number} x @param {number} y @param {number} width @param {number} height */
const box = (isBusy, x, y, width, height) => svg("rect", { class: isBusy ? "box busy" : "box", x, y, width, height, rx: 6 });
/** @param {string} kind @param {string} d */
const wire = (kind, d) => svg("path", { class: `wire ${kind}`, d });
/** @param {number} first */
const threadsFrom = (first) => (lanes === 1 ? `t${first}` : `t${first}–${first + lanes - 1}`);

/** @param {number} top */
function keyPart(top) {
  /** @param {string} kind @param {number} y @param {string} text */
  const keyed = (kind, y, text) => [svg("circle", { class: `point ${kind}`, cx: 16, cy: y - 4, r: 6 }), label("faint", 30, y, text)];
  return svg("g", { id: "key" },
    keyed("granted", top, "a row passes"),
    keyed("waiting", top + 22, "a read must wait"),
    ["w  the warp's slot", "r  register", "t  threads"].map((text, line) => label("faint", 11, top + 50 + 18 * line, text)));
}

/**
 * The register that a collector asks for. The later parts of a wide store read the next ones.
 * @param {Collector} collector @param {number[]} read
 */
function wanted({ slots }, [slot, operand]) {
  const [warp, pc, part] = slots[slot] ?? [];
  return `w${detail.slotOf(warp)} r${code.get(pc)?.sources?.[operand] + (operand === 2 ? part : 0)}`;
}

/** @param {number} index @param {number[]} write @param {Collector[]} collectors @param {Layout} layout */
function bankPart(index, write, collectors, { bankY, collectorX, collectorTop, right }) {
  const [y, width] = [bankY(index), DATAPATH.bank];
  const asks = collectors.flatMap((it, asker) => it.reads.filter((read) => read[2] === index).map((read) => ({ asker, read })));
  const served = asks.find(({ read }) => read[4]);
  // A collector may want two rows of a bank. Then the one that waits is drawn beside the wire.
  /** @param {{ asker: number, read: number[] }} ask */
  const point = ({ asker, read }) => {
    const cx = collectorX(asker) + (!read[4] && asker === served?.asker ? 14 : 0);
    return svg("circle", { class: read[4] ? "point granted" : "point waiting", cx, cy: y, r: 6 });
  };
  return svg("g", { "data-bank": index },
    wire("", `M${width} ${y}H${right - 16}`),
    served && wire("live", `M${width} ${y}H${collectorX(served.asker)}V${collectorTop}`),
    asks.map(point),
    box(served || write, 1, y - 20, width, 40),
    label("title", 10, y + 4, `Bank ${index}`),
    served && label("read", 66, y - 4, `read  ${wanted(collectors[served.asker], served.read)} ${threadsFrom(served.read[3])}`),
    write && label("write", 66, y + 12, `write w${detail.slotOf(write[1])} r${write[2]} ${threadsFrom(write[3])}`));
}

/** @param {number} index @param {Collector} collector @param {Layout} layout */
function collectorPart(index, collector, { collectorX, collectorTop: top, pitch, bankY, unitX, unitTop }) {
  const { slots, reads, shown } = collector;
  const [x, width] = [collectorX(index), pitch - 12];
  const [left, bottom] = [x - width / 2, top + DATAPATH.collector];
  /** @param {number[]} held @param {number} slot */
  const slotPart = (held, slot) => {
    const y = top + 26 + 36 * slot;
    const [warp, pc] = held ?? [];
    const own = reads.filter((read) => read[0] === slot);
    const waiting = own.find((read) => !read[4]);
    const [kind, status] =
      waiting ? ["conflict", `waits for bank ${waiting[2]}`]
      : own.length > 0 ? ["read", `reads ${own.map((read) => wanted(collector, read)).join(", ")}`]
      : slot === 0 && shown !== undefined ? ["send", "sends beats"]
      : ["faint", "waits for its turn"];
    return [
      svg("rect", { class: "slot", x: left + 6, y, width: width - 12, height: 33, rx: 4 }),
      held && label("code", left + 12, y + 13, `w${detail.slotOf(warp)} ${assembly(pc)}`, width - 22),
      held && label(kind, left + 12, y + 28, status, width - 22),
    ];
  };
  return svg("g", { "data-collector": index },
    wire("", `M${x} ${bankY(0) - 12}V${top}`),
    shown !== undefined && wire("sending", `M${x} ${bottom}C${x} ${bottom + 26} ${unitX(shown)} ${unitTop - 26} ${unitX(shown)} ${unitTop}`),
    box(slots.some(Boolean), left, top, width, DATAPATH.collector),
    label("title", left + 10, top + 17, `Collector ${index}`),
    slots.map(slotPart));
}

/** @param {number} unit @param {number[]} beat @param {Layout} layout */
function unitPart(unit, beat, { unitX, unitPitch, unitTop: top }) {
  const [warp, pc, first, isTaken] = beat ?? [];
  const width = unitPitch - 12;
  const left = unitX(unit) - width / 2;
  return svg("g", { "data-unit": unit },
    box(beat, left, top, width, DATAPATH.unit),
    label("title", left + 10, top + 20, UNITS[unit].label),
    beat && label(isTaken ? "send" : "conflict", left + 10, top + 40, `${isTaken ? "takes" : "holds up"} ${threadsFrom(first)}`),
    beat && label("code", left + 10, top + 58, `w${detail.slotOf(warp)} ${assembly(pc)}`, width - 20));
}
