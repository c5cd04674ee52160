// Every warp's state over time, and beneath them the chosen warp's instructions.

/** In pixels, but for the cycles that are shown at first. */
const TIMELINE = { firstSpan: 400, labels: 290, narrowLabels: 62, ruler: 24, row: 17, gap: 2, waterfall: 400, longestCycle: 64 };

class Timeline {
  /** @param {HTMLElement} section */
  constructor(section) {
    /** The cycle at the left edge, and how many fit. */
    this.span = Math.min(TIMELINE.firstSpan, detail.cycles);
    this.from = place.cycle - this.span / 8;
    /** The chosen cycle when it was last drawn. */
    this.cycle = place.cycle;
    /** @type {Record<string, string>} */
    this.colours = {};
    /**
     * The rows of the waterfall, and the pixels from one to the next.
     * @type {Passage[]}
     */
    this.passages = [];
    this.pitch = 0;
    this.warps = this.canvas("warps", (y) => this.slotAt(y), (cycle, y) => this.describeWarp(cycle, y));
    this.waterfall = this.canvas("waterfall", () => place.slot, (_, y) => this.describePassage(y));
    this.title = html("h2");
    this.range = html("span.faint", { id: "range" });
    /** @param {string} id @param {string} label @param {string} title @param {() => void} onclick */
    const button = (id, label, title, onclick) => html("button", { id, title, onclick }, label);
    section.append(
      html("div.card", {},
        html("div.toolbar", {},
          html("h2", {}, "Warps"),
          this.range,
          button("zoom-out", "−", "Zoom out (−)", () => this.zoom(2)),
          button("zoom-in", "+", "Zoom in (+)", () => this.zoom(1 / 2)),
          button("zoom-all", "All", "Show every cycle", () => this.zoom(Infinity))),
        this.warps,
        html("div.legends", {},
          html("span.faint", {}, "Issue"), legend(USES.filter((_, kind) => usesOf(data)[kind] > 0)),
          html("span.faint", {}, "Slots"), legend(STATES)),
        hint("Scroll to zoom and drag to move. Click to choose a cycle and a warp, or double-click to open them in the stepper.")),
      html("div.card", {},
        this.title,
        this.waterfall,
        legend(STAGES.map((stage) => ({ colour: stage.colour, label: `${stage.label}: ${stage.about}` })))));
    const redraw = () => section.hidden || this.zoom(1);
    new ResizeObserver(redraw).observe(section);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  }

  /** @param {string} id @param {(y: number) => number} slotAt @param {(cycle: number, y: number) => Child[]} describe */
  canvas(id, slotAt, describe) {
    /** @type {{ x: number, from: number, hasMoved: boolean }} */
    let drag = null;
    const canvas = document.createElement("canvas");
    canvas.id = id;
    canvas.onwheel = (event) => {
      if (event.offsetX < this.labels) return;
      event.preventDefault();
      this.from += event.deltaX / this.scale;
      this.zoom(Math.exp(clamp(event.deltaY, -100, 100) / 400), this.cycleAt(event.offsetX));
    };
    canvas.onpointerdown = (event) => {
      drag = { x: event.clientX, from: this.from, hasMoved: false };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!drag) return showTip(event, ...describe(Math.floor(this.cycleAt(event.offsetX)), event.offsetY));
      drag.hasMoved ||= Math.abs(event.clientX - drag.x) > 3;
      if (!drag.hasMoved) return;
      this.from = drag.from - (event.clientX - drag.x) / this.scale;
      this.zoom(1);
    };
    canvas.onpointerup = (event) => {
      if (drag?.hasMoved === false) {
        // What has been clicked is in view already, so the view must not move.
        if (event.offsetX >= this.labels) this.cycle = Math.floor(this.cycleAt(event.offsetX));
        go({ cycle: this.cycle, slot: slotAt(event.offsetY) ?? place.slot });
      }
      drag = null;
    };
    canvas.onpointercancel = () => void (drag = null);
    canvas.onpointerleave = (event) => showTip(event);
    canvas.ondblclick = () => openView("stepper");
    return canvas;
  }

  get isNarrow() {
    return this.warps.clientWidth < 2.5 * TIMELINE.labels;
  }

  /** The width of the margin. */
  get labels() {
    return this.isNarrow ? TIMELINE.narrowLabels : TIMELINE.labels;
  }

  get width() {
    return Math.max(this.warps.clientWidth - this.labels, 1);
  }

  /** Pixels a cycle. */
  get scale() {
    return this.width / this.span;
  }

  /** @param {number} cycle */
  x(cycle) {
    return this.labels + (cycle - this.from) * this.scale;
  }

  /** @param {number} x */
  cycleAt(x) {
    return this.from + (x - this.labels) / this.scale;
  }

  /**
   * Multiplies the span, and leaves the cycle `anchor` where it is.
   * @param {number} factor
   */
  zoom(factor, anchor = clamp(place.cycle + 0.5, this.from, this.from + this.span)) {
    const share = (anchor - this.from) / this.span;
    this.span = clamp(this.span * factor, Math.min(this.width / TIMELINE.longestCycle, detail.cycles), detail.cycles);
    this.from = clamp(anchor - share * this.span, 0, detail.cycles - this.span);
    this.draw();
  }

  /** Brings the chosen cycle into view, if it is a new one. */
  update() {
    const isHidden = place.cycle < this.from || place.cycle + 1 > this.from + this.span;
    if (isHidden && place.cycle !== this.cycle) this.from = place.cycle - this.span / 2;
    this.cycle = place.cycle;
    this.zoom(1);
  }

  draw() {
    const [first, last] = [this.from, this.from + this.span - 1].map((cycle) => count(detail.start + Math.round(cycle)));
    this.range.textContent = `cycles ${first} to ${last}`;
    this.title.textContent = `Instructions in slot ${place.slot}`;
    this.drawWarps();
    this.drawWaterfall();
  }

  /**
   * Clears a canvas, and draws the ruler.
   * @param {HTMLCanvasElement} canvas @param {number} height
   */
  begin(canvas, height) {
    canvas.style.height = `${height}px`;
    [canvas.width, canvas.height] = [canvas.clientWidth, height].map((size) => size * devicePixelRatio);
    const pen = canvas.getContext("2d");
    const style = getComputedStyle(canvas);
    this.colours = Object.fromEntries(["ink", "faint", "line", "card", "chosen"].map((name) => [name, style.getPropertyValue(`--${name}`)]));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11.5px ${style.getPropertyValue("--mono")}`;
    pen.textBaseline = "middle";

    const step = range(8).flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power)).find((it) => it * this.scale > 80);
    const start = detail.start + this.from;
    for (let tick = Math.ceil(start / step) * step; tick < start + this.span; tick += step) {
      const x = Math.round(this.x(tick - detail.start));
      paint(pen, this.colours.line, x, 4, 1, height);
      if (x + 60 < canvas.clientWidth) write(pen, this.colours.faint, count(tick), x + 4, 11);
    }
    return pen;
  }

  /**
   * Draws the chosen cycle, and clears the margin for the labels.
   * @param {CanvasRenderingContext2D} pen @param {number} height
   */
  finish(pen, height) {
    const [x, width] = [this.x(place.cycle), Math.max(this.scale, 1)];
    pen.strokeStyle = this.colours.ink;
    pen.lineWidth = 1.5;
    pen.strokeRect(x, TIMELINE.ruler - 4, width, height - TIMELINE.ruler + 3);
    paint(pen, this.colours.card, 0, 0, this.labels, height);
  }

  /**
   * The issue slot's row comes first.
   * @param {number} row
   */
  rowTop(row) {
    return TIMELINE.ruler + row * (TIMELINE.row + TIMELINE.gap) + (row > 0 ? 8 : 0);
  }

  /** @param {number} y */
  slotAt(y) {
    return detail.usedSlots.find((_, index) => y >= this.rowTop(index + 1) && y < this.rowTop(index + 2));
  }

  drawWarps() {
    const height = this.rowTop(detail.usedSlots.length + 1) + 4;
    const pen = this.begin(this.warps, height);
    this.drawTrack(pen, detail.slot, USES, this.rowTop(0));
    detail.usedSlots.forEach((slot, index) => this.drawTrack(pen, detail.warps[slot].state, STATES, this.rowTop(index + 1)));
    this.finish(pen, height);
    write(pen, this.colours.ink, this.isNarrow ? "Issue" : `Issue: ${useAt(place.cycle).label}`, 6, this.rowTop(0) + TIMELINE.row / 2);
    detail.usedSlots.forEach((slot, index) => {
      const top = this.rowTop(index + 1);
      if (slot === place.slot) paint(pen, this.colours.chosen, 0, top, this.labels - 8, TIMELINE.row);
      write(pen, this.colours.ink, `Slot ${slot}`, 6, top + TIMELINE.row / 2);
      if (this.isNarrow) return;
      write(pen, this.colours.faint, detail.warps[slot].name(place.cycle), 68, top + TIMELINE.row / 2, this.labels - 80);
    });
  }

  /**
   * Where several cycles share a pixel, it is split among their kinds from the bottom up.
   * @param {CanvasRenderingContext2D} pen @param {Track} track @param {Kind[]} kinds @param {number} top
   */
  drawTrack(pen, track, kinds, top) {
    const [from, to, columns] = [this.from, this.from + this.span, Math.ceil(this.width)];
    if (this.scale >= 1) {
      return track.each(Math.floor(from), to, (start, end, [kind]) => {
        const [left, right] = [start, end].map((cycle) => Math.round(this.x(cycle)));
        paint(pen, kinds[kind].colour, left, top, right - left, TIMELINE.row);
      });
    }
    const shares = kinds.map(() => new Float32Array(columns));
    track.each(Math.floor(from), to, (start, end, [kind]) => {
      const [left, right] = [Math.max(start, from), Math.min(end, to)].map((cycle) => (cycle - from) * this.scale);
      for (let column = Math.floor(left); column < right; column++) {
        shares[kind][column] += Math.min(right, column + 1) - Math.max(left, column);
      }
    });
    const bottoms = new Float32Array(columns).fill(top + TIMELINE.row);
    shares.forEach((share, kind) => {
      pen.fillStyle = kinds[kind].colour;
      share.forEach((part, column) => {
        bottoms[column] -= part * TIMELINE.row;
        if (part > 0) pen.fillRect(this.labels + column, bottoms[column], 1, part * TIMELINE.row);
      });
    });
  }

  drawWaterfall() {
    this.passages = detail.warps[place.slot].between(this.from, this.from + this.span);
    this.pitch = Math.min(TIMELINE.row + TIMELINE.gap, TIMELINE.waterfall / this.passages.length);
    const [height, hasText] = [TIMELINE.ruler + TIMELINE.waterfall + 4, this.pitch >= 11];
    const pen = this.begin(this.waterfall, height);
    const thickness = Math.max(this.pitch - TIMELINE.gap, 1.5);
    /** @param {number} index */
    const topOf = (index) => TIMELINE.ruler + index * this.pitch;
    this.passages.forEach((passage, index) => {
      pen.globalAlpha = passage.isDropped ? 0.4 : 1;
      for (const [stage, start, end] of passage.spans()) {
        const [left, right] = [Math.max(this.x(start), this.labels), this.x(end)];
        paint(pen, STAGES[stage].colour, left, topOf(index), Math.max(right - left, 0.5), thickness);
        if (hasText && right - left > 26) write(pen, "#10151c", STAGES[stage].label, left + 3, topOf(index) + thickness / 2);
      }
    });
    pen.globalAlpha = 1;
    this.finish(pen, height);
    if (!hasText) return write(pen, this.colours.faint, this.isNarrow ? "Zoom in" : `${plural(this.passages.length, "instruction")}: zoom in`, 6, TIMELINE.ruler + 8);
    this.passages.forEach(({ pc, isDropped }, index) => {
      const middle = topOf(index) + thickness / 2;
      write(pen, this.colours.faint, String(pc), 6, middle);
      if (!this.isNarrow) write(pen, this.colours[isDropped ? "faint" : "ink"], assembly(pc), 40, middle, this.labels - 48);
    });
  }

  /** @param {number} cycle @param {number} y */
  describeWarp(cycle, y) {
    if (cycle < Math.floor(this.from) || cycle >= detail.cycles) return [];
    const [when, slot] = [`Cycle ${count(detail.start + cycle)}`, this.slotAt(y)];
    if (slot === undefined) return [when, chip(useAt(cycle))];
    const [state, pc] = detail.warps[slot].state.at(cycle) ?? [];
    if (state === undefined) return [];
    return [`${when}, ${detail.warps[slot].name(cycle)}`, instruction(pc), chip(STATES[state]), STATES[state].about];
  }

  /** @param {number} y */
  describePassage(y) {
    const passage = this.passages[Math.floor((y - TIMELINE.ruler) / this.pitch)];
    if (!passage) return [];
    /** @param {number[]} span */
    const stage = ([kind, start, end]) => chip({ ...STAGES[kind], label: `${STAGES[kind].about}: ${plural(end - start, "cycle")}` });
    const threads = passage.isDropped ? "Dropped before it finished" : mask(passage.active, passage.execute);
    return [instruction(passage.pc), threads, ...passage.spans().map(stage)];
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} colour
 * @param {number} x
 * @param {number} y
 * @param {number} width
 * @param {number} height
 */
function paint(pen, colour, x, y, width, height) {
  pen.fillStyle = colour;
  pen.fillRect(x, y, width, height);
}

/** @param {CanvasRenderingContext2D} pen @param {string} colour @param {string} text @param {number} x @param {number} y */
function write(pen, colour, text, x, y, room = Infinity) {
  pen.fillStyle = colour;
  pen.fillText(shorten(text, room / pen.measureText("0").width), x, y + 0.5);
}
