import type { Node, Outcome } from "../../api/types";
import { LANGUAGES } from "../authoring/subject";
import type { Tone } from "../Badge";
import type { IconName } from "../Icon";
import { OUTCOMES } from "../run/looks";

export interface Mark {
  readonly word: string;
  readonly tone: Tone;
}

/** The one thing most worth knowing about a node. `outcome` is its step's, in a run that is going on. */
export function statusOf(node: Node, outcome?: Outcome): Mark {
  if (outcome) {
    return { word: outcome, tone: OUTCOMES[outcome].tone };
  }
  if (node.failed) {
    return { word: "failed", tone: "error" };
  }
  if (node.kind === "orphan") {
    return { word: "orphaned", tone: "warning" };
  }
  if (node.blocked) {
    return { word: "blocked", tone: "warning" };
  }
  if (node.freshness !== "up to date") {
    return { word: node.freshness, tone: node.freshness === "not run" ? "neutral" : "warning" };
  }
  if (node.fetches && !node.inherited) {
    return { word: "fetched", tone: "neutral" };
  }
  return node.inherited ? { word: "inherited", tone: "neutral" } : { word: "up to date", tone: "success" };
}

export function iconOf({ kind, language }: Node): IconName {
  if (kind === "external" || kind === "writer") {
    return "outside";
  }
  return language === null ? "table" : language === "steps" ? "steps" : "code";
}

export function kindOf({ kind, language, watch }: Node): string {
  if (watch) {
    return "Watched source";
  }
  if (language) {
    return LANGUAGES[language] + (kind === "writer" ? " writer" : "");
  }
  return kind === "external" ? "Outside input" : kind === "source" ? "Source" : "Dataset";
}

/** A search finds names, and marks such as `stale` or `changed`. */
export function matches(node: Node, search: string): boolean {
  const wanted = search.trim().toLowerCase();
  return (
    node.name.toLowerCase().includes(wanted) ||
    statusOf(node).word === wanted ||
    (node.changed && wanted === "changed")
  );
}
