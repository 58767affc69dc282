interface PageConfig {
  readonly baseUrl?: string;
  readonly hubPrefix?: string;
}

function pageConfig(): PageConfig {
  return JSON.parse(document.getElementById("jupyter-config-data")?.textContent ?? "{}") as PageConfig;
}

/** The address of the Jupyter server that gave this page, if one did. */
export function serverUrl(): string | undefined {
  const { baseUrl } = pageConfig();
  return baseUrl ? new URL(baseUrl, location.href).href : undefined;
}

/** The address at which each of a JupyterHub's users reaches their own server. */
export function hubUrl(): string | undefined {
  const { hubPrefix } = pageConfig();
  return hubPrefix ? new URL(`${hubPrefix}user-redirect/`, location.href).href : undefined;
}
