// The memory system in one cycle, from the load/store unit to the DRAM.

/** These are in the order of the hardware's `AccessKind`, `Space` and `CacheOutcome`. */
const ACCESS_KINDS = ["load", "store", "atomic", "fence"];
const SPACES = ["global", "local", "shared"];
const OUTCOMES = ["a load hits", "a load misses, and asks for its line", "a request passes through"];

/** @param {number} cycle */
function memorySystem(cycle) {
  const [slot, pc, kind, space, isReplay, threads] = detail.access.at(cycle) ?? [];
  const [outcome] = detail.lookup.at(cycle) ?? [];
  const { slices, drams } = partitions[0];
  const isShared = SPACES[space] === "shared";
  /** @param {string} name @param {Child} work */
  const part = (name, work) => html(work ? "div.part.busy" : "div.part", { "data-part": name }, html("b", {}, name), work || html("span.faint", {}, "idle"));
  /** @param {string} name @param {number} number */
  const numbered = (name, number) => (drams.length > 1 ? `${name} ${number}` : name);
  const levels = [
    part("Load/store unit", slot !== undefined && [html("span", {}, `${SPACES[space]} ${ACCESS_KINDS[kind]} of slot ${slot}`), instruction(pc), mask(threads)]),
    [
      part("Shared memory", isShared && html(isReplay ? "span.partial" : "span", {}, isReplay ? "replays for a bank conflict" : "serves these threads")),
      part("L1 cache", OUTCOMES[outcome] && html("span", {}, OUTCOMES[outcome])),
    ],
    data.hasL2 && slices.map((it, number) => part(numbered("L2", number), it.at(cycle) && html("span", {}, `takes a request of core ${it.at(cycle)[0]}`))),
    drams.map((it, number) => part(numbered("DRAM", number), dramWork(it.at(cycle) ?? []))),
  ];
  return html("div", { id: "memory" }, levels.map((level) => level && html("div.level", {}, level)));
}

/** @param {number[]} state */
function dramWork([request, isBusy, unanswered]) {
  const facts = [
    request > 0 && `takes a ${request === 1 ? "read" : "write"}`,
    isBusy > 0 && "its bus is in use",
    unanswered > 0 && `${plural(unanswered, "request")} to answer`,
  ];
  return facts.some(Boolean) && facts.map((fact) => fact && html("span", {}, fact));
}
