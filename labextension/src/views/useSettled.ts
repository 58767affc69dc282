import { useEffect, useState } from "preact/hooks";

const PAUSE_MS = 300;

/** `value`, once the user has paused in changing it. */
export function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
