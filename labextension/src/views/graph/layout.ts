/** Places a graph in columns from left to right, so that no edge passes behind a node. */

export const NODE = { width: 196, height: 52 };
const COLUMN = NODE.width + 56;
const ROW = NODE.height + 16;
const LANE = 16;

export interface Linked {
  readonly name: string;
  readonly inputs: readonly string[];
}

export interface Box {
  readonly x: number;
  readonly y: number;
}

export interface Layout {
  /** The top left corner of each node. */
  readonly boxes: ReadonlyMap<string, Box>;
  readonly edges: readonly { readonly from: string; readonly to: string; readonly path: string }[];
  readonly width: number;
  readonly height: number;
}

/** A node, or the lane by which its longer edges cross one column. */
interface Slot {
  readonly column: number;
  readonly size: number;
  /** How much of that an open node has beneath the part that its edges meet. */
  readonly below: number;
  readonly before: Slot[];
  readonly after: Slot[];
  middle: number;
}

function topOf({ middle, size, below }: Slot): number {
  return middle - (size - below) / 2;
}

function columnsOf(nodes: readonly Linked[]): Map<string, number> {
  const columns = new Map<string, number>();
  const firstUse = new Map<string, number>();
  for (const { name, inputs } of nodes) {
    const column = Math.max(-1, ...inputs.map((input) => columns.get(input) ?? -1)) + 1;
    columns.set(name, column);
    inputs.forEach((input) => firstUse.set(input, Math.min(column, firstUse.get(input) ?? column)));
  }
  for (const { name } of nodes.filter(({ inputs }) => inputs.length === 0)) {
    columns.set(name, (firstUse.get(name) ?? 1) - 1);
  }
  return columns;
}

/** Moves each slot as near to the mean of its neighbours as it can go without overlapping another. */
function align(slots: Slot[], side: "before" | "after"): void {
  for (const slot of slots.filter((each) => each[side].length > 0)) {
    slot.middle = slot[side].reduce((sum, other) => sum + other.middle, 0) / slot[side].length;
  }
  slots.sort((one, other) => one.middle - other.middle);
  const stacks: { top: number; size: number; slots: Slot[] }[] = [];
  for (const slot of slots) {
    let stack = { top: topOf(slot), size: slot.size, slots: [slot] };
    for (let above = stacks.at(-1); above && above.top + above.size > stack.top; above = stacks.at(-1)) {
      stacks.pop();
      const joined = [...above.slots, ...stack.slots];
      const wishes = above.top * above.slots.length + (stack.top - above.size) * stack.slots.length;
      stack = { top: wishes / joined.length, size: above.size + stack.size, slots: joined };
    }
    stacks.push(stack);
  }
  for (const stack of stacks) {
    let top = stack.top;
    for (const slot of stack.slots) {
      slot.middle = top + (slot.size - slot.below) / 2;
      top += slot.size;
    }
  }
}

/** Each node must come after its inputs. Inputs that are not among the nodes are left out. */
export function layOut(nodes: readonly Linked[], below?: ReadonlyMap<string, number>): Layout {
  const columnOf = columnsOf(nodes);
  const columns = Array.from({ length: Math.max(0, ...columnOf.values()) + 1 }, (): Slot[] => []);
  const add = (column: number, size: number, more = 0) => {
    const slot: Slot = { column, size: size + more, below: more, before: [], after: [], middle: 0 };
    columns[column]?.push(slot);
    return slot;
  };
  const link = (from: Slot, to: Slot) => {
    from.after.push(to);
    to.before.push(from);
    return to;
  };

  const tracks = new Map<string, { node: Slot; lanes: Slot[] }>();
  const routes: { from: string; to: string; slots: Slot[] }[] = [];
  for (const { name, inputs } of nodes) {
    const node = add(columnOf.get(name) ?? 0, ROW, below?.get(name));
    for (const input of inputs) {
      const track = tracks.get(input);
      if (track) {
        const slots = [track.node];
        let last = track.node;
        while (last.column < node.column - 1) {
          last = track.lanes[slots.length - 1] ??= link(last, add(last.column + 1, LANE));
          slots.push(last);
        }
        routes.push({ from: input, to: name, slots: [...slots, link(last, node)] });
      }
    }
    tracks.set(name, { node, lanes: [] });
  }

  columns.forEach((slots) => align(slots, "before"));
  columns.toReversed().forEach((slots) => align(slots, "after"));
  columns.forEach((slots) => align(slots, "before"));
  // The fullest column has no room to move, so those before it spread out to meet it.
  const fullest = columns.reduce((most, slots) => (slots.length > most.length ? slots : most));
  columns
    .slice(0, columns.indexOf(fullest))
    .reverse()
    .forEach((slots) => align(slots, "after"));

  const all = columns.flat();
  const top = all.reduce((least, slot) => Math.min(least, topOf(slot)), Infinity);
  all.forEach((slot) => (slot.middle = Math.round(slot.middle - top)));
  return {
    boxes: new Map(
      [...tracks].map(([name, { node }]) => [
        name,
        { x: node.column * COLUMN, y: node.middle - NODE.height / 2 },
      ]),
    ),
    edges: routes.map(({ from, to, slots }) => ({ from, to, path: pathThrough(slots) })),
    width: (columns.length - 1) * COLUMN + NODE.width,
    height: all.reduce((most, slot) => Math.max(most, topOf(slot) + slot.size), 0),
  };
}

function pathThrough(slots: readonly Slot[]): string {
  const parts = slots.map(({ column, middle }, at) => {
    const left = column * COLUMN;
    const previous = slots[at - 1];
    if (!previous) {
      return `M${left + NODE.width} ${middle}`;
    }
    const bend = left - (COLUMN - NODE.width) / 2;
    const onward = at < slots.length - 1 ? `h${NODE.width}` : "h6m-4 -3l4 3l-4 3";
    const end = at < slots.length - 1 ? left : left - 7;
    return `C${bend} ${previous.middle} ${bend} ${middle} ${end} ${middle}${onward}`;
  });
  return parts.join("");
}

/** `name`, with everything upstream and downstream of it. */
export function lineageOf(nodes: readonly Linked[], name: string): Set<string> {
  const downstream = new Set([name]);
  const upstream = new Set([name]);
  for (const node of nodes) {
    if (node.inputs.some((input) => downstream.has(input))) {
      downstream.add(node.name);
    }
  }
  for (const node of nodes.toReversed()) {
    if (upstream.has(node.name)) {
      node.inputs.forEach((input) => upstream.add(input));
    }
  }
  return new Set([...upstream, ...downstream]);
}
