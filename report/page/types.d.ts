// The form of a page's data, as `report/src/page.rs`, `detail.rs` and `program.rs` write it.

/** Something that a legend lists. */
interface Kind {
  label: string;
  colour: string;
  about?: string;
}

interface TrackData {
  values: number[][];
  changes: number[];
}

interface WarpData {
  identity: TrackData;
  state: TrackData;
  next: TrackData;
  stack: TrackData;
  instructions: number[][];
}

interface DetailData {
  start: number;
  cycles: number;
  slot: TrackData;
  warps: WarpData[];
  collectors: { slots: TrackData[]; reads: TrackData[]; shown: TrackData }[];
  writes: TrackData[];
  beats: TrackData[];
  access: TrackData;
  lookup: TrackData;
  drams: TrackData[];
  slices: TrackData[];
}

interface Tally {
  issues: number;
  threads: number;
  capacity: number;
  divergences: number;
  requests: number;
  replays: number;
  states: number[];
}

interface Instruction {
  pc: number;
  text: string;
  /** The number of its file, and its line. */
  place: [number, number] | null;
  tally: Tally | null;
  writes?: string[];
  sources?: number[];
}

interface Resource {
  label: string;
  share: number;
}

interface LineProfile {
  file: string;
  line: number;
  cycles: number | null;
  global_requests: number;
  global_sectors: number;
  ideal_sectors: number;
  bank_conflicts: number;
  hits: number;
  misses: number;
  spills: number;
  software_doubles: number;
}

interface Analysis {
  resources: Resource[];
  limit: Resource | null;
  verdict: string | null;
  roofline: { kind: string; intensity: number; achieved: number; peak: number; bandwidth: number } | null;
  lines: LineProfile[];
  findings: { kind: string; message: string; advice: string; file: string; line: number; cycles: number | null }[];
}

/** One launch. */
interface Run {
  kernel: string;
  registers: number;
  grid: number[];
  block: number[];
  config: Record<string, string>;
  hasL2: boolean;
  error: string | null;
  checked: boolean;
  estimatedCycles: number | null;
  warnings: { message: string; source: [string, number] | null }[];
  analysis: Analysis | null;
  traffic: Record<string, number> | null;
  occupancy: { blocks: number; limit: string; resources: Record<string, number[]> };
  uses: string[][];
  states: string[][];
  pathStates: string[];
  stages: string[][];
  noReconvergence: number;
  profile: { counters: [string, number][]; history: number[][]; sliceCycles: number };
  units: string[][];
  listing: { code: Instruction[]; omitted: number; files: { name: string; lines: [number, string][] }[] };
  details: DetailData[];
}

/** A launch or a copy of a whole program. */
interface Span {
  kind: string;
  name: string;
  note: string;
  page: number | null;
  stream: number;
  start: number;
  end: number;
}

interface Index {
  program: { name: string; streams: string[]; spans: Span[]; omitted: number } | null;
  /** Of each launch that has its data in the page. */
  titles: string[];
}

type Child = Node | string | number | boolean | null | undefined | Child[];

/** `style` is an object, a name that starts with `on` is a listener, and the rest are attributes. */
type Attributes = Record<string, unknown>;

interface View {
  update(): void;
  zoom?(factor: number): void;
}

interface Place {
  view: string;
  cycle: number;
  partition: number;
  slot: number;
}
