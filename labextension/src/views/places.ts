import { createContext } from "preact";

/** How many lines the reader sees above a definition's code: in a notebook the magic's, and in the editor none. */
export const LinesAboveContext = createContext(0);

/** A line of a message that names a place in a saved definition, as `model/places.py` writes it. */
const NAMED = /^( {2}(?:transformation|module|macro|test|check) \S+, line )(\d+):$/;

export function recounted(line: string, linesAbove: number): string {
  return line.replace(NAMED, (_, start: string, number: string) => `${start}${Number(number) + linesAbove}:`);
}
