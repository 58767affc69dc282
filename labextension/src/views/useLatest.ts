import { useRef } from "preact/hooks";

/** The newest `value`, for an effect that must not start again whenever it changes. */
export function useLatest<T>(value: T): { readonly current: T } {
  const latest = useRef(value);
  latest.current = value;
  return latest;
}
