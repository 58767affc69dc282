/** Strokes on a 16 by 16 grid. */
const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2";
export const PATHS = {
  table: "M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5V13",
  query: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.3 10.3l3.4 3.4M5 6h4M5 8.2h2.5",
  branch:
    "M4.5 5v6M11.5 6.5c0 3-7 1.5-7 4.5M4.5 2a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3M4.5 11a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3M11.5 3.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3",
  request:
    "M4 5v6M12 11V6a2 2 0 0 0-2-2H7.5M9 2.3 7.3 4 9 5.7M4 2a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3M4 11a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3M12 11a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3",
  diff: "M8 2.5v7M4.5 6h7M4.5 13h7",
  code: "M5.5 4.5 2 8l3.5 3.5M10.5 4.5 14 8l-3.5 3.5",
  test: "M6 2.5h4M6.7 2.5v4L3 12.5a.7.7 0 0 0 .6 1h8.8a.7.7 0 0 0 .6-1L9.3 6.5v-4M4.7 10h6.6",
  check: "M8 2 3 3.8V8c0 3 2.3 5 5 6 2.7-1 5-3 5-6V3.8zM5.8 8l1.6 1.6 2.8-3.2",
  macro: "M10.5 2.7C8 2 7.8 4 7.5 6l-.8 4.5C6.4 12.5 6 14 3.5 13.3M5 6.5h5M10 9.5l3.5 3.5M13.5 9.5 10 13",
  conflict: "M8 2.3 14.2 13H1.8zM8 6.5v3M8 11.2v.1",
  delete: "M3 4.5h10M6.3 4.5v-2h3.4v2M4.3 4.5l.6 9h6.2l.6-9M6.8 7v4M9.2 7v4",
  edit: "m10.8 2.7 2.5 2.5-7.6 7.6-3.2.7.7-3.2zM9.3 4.2l2.5 2.5",
  close: "m4.5 4.5 7 7M11.5 4.5l-7 7",
  filter: "M2.5 3.5h11L9.5 8.5V13l-3-1.5v-3z",
  first: "M4.5 4v8M11.5 4l-4 4 4 4",
  previous: "M10 4 6 8l4 4",
  next: "m6 4 4 4-4 4",
  last: "M11.5 4v8M4.5 4l4 4-4 4",
  up: "M8 13V3M4.5 6.5 8 3l3.5 3.5",
  down: "M8 3v10M4.5 9.5 8 13l3.5-3.5",
  add: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  play: "M4.5 3v10l8-5z",
  graph: "M1.5 6h4v4h-4zM10.5 2h4v4h-4zM10.5 10h4v4h-4zM5.5 8H8M10.5 4H8v8h2.5",
  upload: "M8 10.5v-8M5 5.3l3-3 3 3M2.5 10.5v3h11v-3",
  steps: "M6 4h7.5M6 8h7.5M6 12h7.5M2.5 4h.6M2.5 8h.6M2.5 12h.6",
  outside: "M7 3.5H3V13h9.5V9M9.5 2.5h4v4M13.5 2.5l-6 6",
  user: "M8 2.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M3 13.5c0-5 10-5 10 0",
  clock: `${RING}M8 4.8V8l2.2 1.5`,
  variable: "M11 5c-.6-2-6-2.2-6 .6 0 3.2 6 1.4 6 4.8 0 2.8-5.4 2.6-6 .6M8 1.5v13",
  cluster: "M2.5 3h11v4h-11zM2.5 9h11v4h-11zM4.8 5h.4M4.8 11h.4",
  library: "M8 4.5C6.5 3.2 4 3 2 3.5v9c2-.5 4.5-.3 6 1 1.5-1.3 4-1.5 6-1v-9c-2-.5-4.5-.3-6 1v9",
  bell: "M3 11.5h10l-1.2-1.8V6.5a3.8 3.8 0 0 0-7.6 0v3.2zM6.7 13.3a1.4 1.4 0 0 0 2.6 0",
  waiting: RING,
  running: "M8 2a6 6 0 1 1-6 6",
  done: `${RING}M5.3 8.2l1.9 1.9 3.5-4`,
  reused: "M13 6.5A5.2 5.2 0 0 0 3.5 5M3 9.5A5.2 5.2 0 0 0 12.5 11M3.2 2.2v3h3M12.8 13.8v-3h-3",
  same: `${RING}M5.7 6.7h4.6M5.7 9.3h4.6`,
  failed: `${RING}M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4`,
  skipped: `${RING}M5.5 8h5`,
  blocked: `${RING}M3.8 12.2l8.4-8.4`,
};

export type IconName = keyof typeof PATHS;

/** Decoration only: whatever it means is also said in words. */
export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`bf-Icon bf-Icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
