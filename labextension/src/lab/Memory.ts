import type { ServerConnection } from "@jupyterlab/services";

/** One value that this browser keeps for this server. JupyterLab's own store cannot be read before panels come back. */
export class Memory<T> {
  private readonly key: string;

  constructor(
    settings: ServerConnection.ISettings,
    name: string,
    private fallback: T,
  ) {
    this.key = `branchflow:${settings.baseUrl}:${name}`;
  }

  read(): T {
    try {
      return (JSON.parse(localStorage.getItem(this.key) ?? "null") as T | null) ?? this.fallback;
    } catch {
      return this.fallback;
    }
  }

  write(value: T): void {
    try {
      localStorage.setItem(this.key, JSON.stringify(value));
    } catch {
      this.fallback = value; // With storage turned off, it lasts as long as the page.
    }
  }
}
