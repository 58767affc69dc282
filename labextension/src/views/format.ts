/** Numbers and words, spelled as in the text that the kernel prints. */

const WHOLE = new Intl.NumberFormat("en-US");

export function number(value: number): string {
  return WHOLE.format(value);
}

export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function duration(seconds: number): string {
  if (seconds < 0.9995) {
    return `${Math.round(seconds * 1000)} ms`;
  }
  if (seconds < 59.95) {
    return `${seconds.toFixed(1)} s`;
  }
  const whole = Math.round(seconds);
  const minutes = Math.floor(whole / 60);
  return minutes < 60
    ? `${minutes} min ${whole % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A percentage that is 0 or 100 only when it is exactly so. */
export function share(part: number, whole: number): string {
  const percent = whole ? (100 * part) / whole : 0;
  if (part > 0 && percent < 0.1) {
    return "<0.1%";
  }
  return part < whole && percent > 99.9 ? ">99.9%" : `${Number(percent.toFixed(1))}%`;
}

/** A moment, in the reader's time zone. */
export function when(moment: string): string {
  const at = new Date(moment);
  const two = (part: number) => String(part).padStart(2, "0");
  return `${at.getFullYear()}-${two(at.getMonth() + 1)}-${two(at.getDate())} ${two(at.getHours())}:${two(at.getMinutes())}`;
}
