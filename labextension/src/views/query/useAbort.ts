import { useLayoutEffect, useState } from "preact/hooks";

class Calls {
  private controller?: AbortController;

  /** The signal for a call that takes the place of the last. */
  next(): AbortSignal {
    this.abort();
    this.controller = new AbortController();
    return this.controller.signal;
  }

  abort(): void {
    this.controller?.abort();
  }
}

/** One call at a time, which does not outlive its view. */
export function useAbort(): Calls {
  const [calls] = useState(() => new Calls());
  useLayoutEffect(() => () => calls.abort(), [calls]);
  return calls;
}
