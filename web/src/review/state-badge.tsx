import type { State } from "./judging";

const WORDS = {
  accepted: "✓ accepted",
  rejected: "✕ rejected",
  candidate: "candidate",
  returning: "returning…",
  absent: "withdrawn",
};

export function StateBadge({ state }: { state?: State }) {
  return state && state !== "undecided" ? <span class={`badge ${state}`}>{WORDS[state]}</span> : null;
}
