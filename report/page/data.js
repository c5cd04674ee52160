// What was recorded. `types.d.ts` describes its form.
// Unless it is being shown, a cycle counts from the start of the window.

/** @type {Index} */
const index = JSON.parse(document.getElementById("index").textContent);

/**
 * The launch that the address names under `key`, as in `?launch=2`.
 * @param {string} key @param {number} usual
 */
function chosenLaunch(key, usual) {
  const number = new URLSearchParams(location.search).get(key) ?? "";
  return Object.hasOwn(index.titles, number) && /^\d+$/.test(number) ? Number(number) : usual;
}

/** @param {number} number @returns {Run} */
const readLaunch = (number) => JSON.parse(document.querySelectorAll("script.launch")[number].textContent);

const launch = chosenLaunch("launch", 0);
const data = readLaunch(launch);
const counters = Object.fromEntries(data.profile.counters);
const code = new Map(data.listing.code.map((instruction) => [instruction.pc, instruction]));
const [lanes, cores, schedulers] = [data.config.lanes, data.config.cores, data.config.schedulers].map(Number);
const hasIndependentThreads = data.config.divergence === "its";
/** Each scheduler of each core spends every cycle on something. */
const issueCyclesInAll = counters.cycles * cores * schedulers;

/** @param {string[]} fields */
const named = ([label, colour, about]) => ({ label, colour, about });
const USES = data.uses.map(([label, colour, name]) => ({ label, colour, name }));
const STATES = data.states.map(named);
const STAGES = data.stages.map(named);
const [, ISSUE, QUEUE] = STAGES.keys();
const UNITS = data.units.map(([name, counter]) => ({ label: `${name[0].toUpperCase()}${name.slice(1)} unit`, counter }));

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
/** @param {number[]} numbers */
const product = (numbers) => numbers.reduce((total, number) => total * number, 1);
/** @param {number} number @param {number} low @param {number} high */
const clamp = (number, low, high) => Math.max(low, Math.min(high, number));
/** @param {number} count */
const range = (count) => [...Array(count).keys()];

/**
 * How many of `count` sorted items pass `test`, which holds for the first few.
 * @param {number} count @param {(index: number) => boolean} test
 */
function partitionPoint(count, test) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A list of numbers that changes over time. */
class Track {
  /** @param {TrackData} track */
  constructor({ values, changes }) {
    let cycle = 0;
    this.starts = range(changes.length / 2).map((index) => (cycle += changes[2 * index]));
    this.values = this.starts.map((_, at) => values[changes[2 * at + 1]]);
  }

  /** @param {number} cycle */
  indexAt(cycle) {
    return partitionPoint(this.starts.length, (index) => this.starts[index] <= cycle) - 1;
  }

  /**
   * Null while there is nothing to show.
   * @param {number} cycle
   */
  at(cycle) {
    const value = this.values[this.indexAt(cycle)];
    return value?.length ? value : null;
  }

  /**
   * Calls `visit(start, end, value)` for each stretch between two cycles that has a value.
   * @param {number} from @param {number} to @param {(start: number, end: number, value: number[]) => void} visit
   */
  each(from, to, visit) {
    for (let index = Math.max(0, this.indexAt(from)); this.starts[index] < to; index++) {
      const end = this.starts[index + 1] ?? detail.cycles;
      if (this.values[index].length) visit(this.starts[index], end, this.values[index]);
    }
  }
}

/** One instruction's passage through the pipeline. */
class Passage {
  /** @param {number[]} row */
  constructor([pc, active, execute, entry, isDropped, start, ...later]) {
    this.pc = pc;
    this.active = active;
    this.execute = execute;
    this.entry = entry;
    this.isDropped = isDropped === 1;
    this.start = start;
    this.entered = [start, ...later.map((cycles) => (cycles < 0 ? null : start + cycles))];
    this.end = this.entered.pop();
  }

  /** Each stage that it spent time in, with its first cycle and the one after its last. */
  spans() {
    const stages = range(STAGES.length).filter((stage) => this.entered[stage] !== null);
    const spans = stages.map((stage, at) => [stage, this.entered[stage], this.entered[stages[at + 1]] ?? this.end]);
    return spans.filter(([, start, end]) => start < end);
  }

  /** @param {number} cycle */
  stageAt(cycle) {
    return this.spans().find(([, start, end]) => start <= cycle && cycle < end)?.[0];
  }
}

class Warp {
  /** @param {WarpData} warp */
  constructor({ identity, state, next, stack, instructions }) {
    this.identity = new Track(identity);
    this.state = new Track(state);
    this.next = new Track(next);
    this.stack = new Track(stack);
    this.passages = instructions.map((row) => new Passage(row));
    this.longest = this.passages.reduce((most, it) => Math.max(most, it.end - it.start), 0);
  }

  /**
   * The passages that overlap the cycles from `from` up to `to`, oldest first.
   * @param {number} from @param {number} to
   */
  between(from, to) {
    /** @param {number} cycle */
    const before = (cycle) => partitionPoint(this.passages.length, (index) => this.passages[index].start < cycle);
    return this.passages.slice(before(from - this.longest), before(to)).filter((it) => it.end > from);
  }

  /** @param {number} cycle */
  name(cycle) {
    const identity = this.identity.at(cycle);
    if (!identity) return "free";
    const axes = data.grid[2] > 1 ? 3 : data.grid[1] > 1 ? 2 : 1;
    return `block ${identity.slice(0, axes)} · warp ${identity[3]}`;
  }
}

/** What one scheduler, with its registers and lanes, did in the window. */
class Partition {
  /** @param {DetailData} recorded @param {number} number */
  constructor({ start, cycles, slot, warps, collectors, writes, beats, access, lookup, drams, slices }, number) {
    this.start = start;
    this.cycles = cycles;
    this.core = Math.floor(number / schedulers);
    this.scheduler = number % schedulers;
    this.slot = new Track(slot);
    /**
     * By the core's slot. Those of other schedulers are missing.
     * @type {Warp[]}
     */
    this.warps = [];
    warps.forEach((warp, number) => (this.warps[this.slotOf(number)] = new Warp(warp)));
    this.usedSlots = range(this.warps.length).filter((it) => this.warps[it]?.state.values.some((state) => state.length));
    this.collectors = collectors.map(({ slots, reads, shown }) => ({
      slots: slots.map((it) => new Track(it)),
      reads: reads.map((it) => new Track(it)),
      shown: new Track(shown),
    }));
    this.writes = writes.map((write) => new Track(write));
    this.beats = beats.map((beat) => new Track(beat));
    this.access = new Track(access);
    this.lookup = new Track(lookup);
    /** Only the first scheduler has these two. */
    this.drams = drams.map((dram) => new Track(dram));
    this.slices = slices.map((slice) => new Track(slice));
  }

  /**
   * The slot of the warp that has this number here.
   * @param {number} number
   */
  slotOf(number) {
    return number * schedulers + this.scheduler;
  }

  get name() {
    return [cores > 1 && `core ${this.core}`, schedulers > 1 && `scheduler ${this.scheduler}`].filter(Boolean).join(", ");
  }
}

const partitions = data.details.map((it, index) => new Partition(it, index));

/** The one that the timeline and the stepper show. */
let detail = partitions[0];

/**
 * What the scheduler that is shown did with a cycle.
 * @param {number} cycle
 */
const useAt = (cycle) => USES.at(detail.slot.at(cycle)?.[0] ?? -1);

/** @param {number} pc */
const assembly = (pc) => code.get(pc)?.text ?? "(not run)";

/**
 * The file, line and text that an instruction came from, if they are known.
 * @param {number} pc
 */
function sourceOf(pc) {
  const [number, line] = code.get(pc)?.place ?? [];
  const file = data.listing.files[number];
  return file && { file: file.name, line, text: file.lines.find(([at]) => at === line)?.[1] ?? "" };
}

/**
 * Adds up the tallies of some instructions.
 * @param {Instruction[]} instructions
 */
function total(instructions) {
  const tallies = instructions.map((it) => it.tally).filter(Boolean);
  /** @param {Exclude<keyof Tally, "states">} field */
  const of = (field) => sum(tallies.map((tally) => tally[field]));
  const states = STATES.map((_, state) => sum(tallies.map((tally) => tally.states[state])));
  const [issues, threads, capacity, divergences] = [of("issues"), of("threads"), of("capacity"), of("divergences")];
  return { issues, threads, capacity, divergences, requests: of("requests"), replays: of("replays"), states, time: sum(states) };
}
