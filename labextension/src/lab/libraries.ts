/** Each is a chunk of its own, which the page fetches on first use. */
export const LIBRARIES = {
  loadEditors: async () => (await import("../editor")).editors,
  loadCharts: async () => (await import("../chart")).charts,
};
