import { useLayoutEffect, useRef, useState } from "preact/hooks";

import type { ConflictInfo } from "../../api/types";
import { CodeChange } from "../code/CodeChange";

/** A character of code is about this share of its font's size wide. */
const CHARACTER_EM = 0.62;
const GUTTER_PX = 70;

/** One side's lines in conflict. Where those are not known, the lines that the other side lacks. */
function inConflict(text: string, other: string, numbers?: readonly number[]): string[] {
  const others = new Set(other.split("\n"));
  return text
    .split("\n")
    .filter((line, index) => (numbers ? numbers.includes(index + 1) : !others.has(line)));
}

/** The lines in conflict once more, wrapped, if the panes are too narrow to show them whole. */
export function LongLines({
  conflict,
  theirs,
  mine,
}: {
  conflict: ConflictInfo;
  theirs: string;
  mine: string;
}) {
  const { kind, name, language, lines } = conflict;
  const element = useRef<HTMLDivElement>(null);
  const [fitting, setFitting] = useState(Infinity);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry) {
        const character = CHARACTER_EM * parseFloat(getComputedStyle(entry.target).fontSize);
        setFitting((entry.contentRect.width / 2 - GUTTER_PX) / character);
      }
    });
    if (element.current) {
      observer.observe(element.current);
    }
    return () => observer.disconnect();
  }, []);

  const [theirText, myText] = [conflict.theirs ?? "", conflict.mine ?? ""];
  const [before, after] = [
    inConflict(theirText, myText, lines?.theirs),
    inConflict(myText, theirText, lines?.mine),
  ];
  const sides = { before: before.join("\n"), after: after.join("\n") };
  return (
    <div ref={element} class="bf-LongLines">
      {[...before, ...after].some((line) => line.length > fitting) && (
        <>
          <div class="bf-Resolver-offer">
            The lines in conflict, in full: − on {theirs}, + on {mine}.
          </div>
          <CodeChange
            change={{
              ...sides,
              kind,
              language,
              name: `${name} in conflict`,
              action: "changed",
              diff: "",
              fields: [],
            }}
          />
        </>
      )}
    </div>
  );
}
