// The reasoning graph of a fact, in layers: head, its windows, bridges, the tail's windows, tail.
// A path "counted" if provenance cites its sentences, and was "cut" if the documents offer it but it is
// not cited.

import { distinct, groupBy } from "../collections";
import type { Term, Triple } from "../sparql/terms";
import type { Citation } from "../store/explanation";
import type { PathPart } from "../store/live";
import { contains, type Span } from "../store/texts";

export type Side = PathPart["side"];
/** `side` says which end of the fact a sentence with a bridge is about, if its mentions show that. */
export type SidedCitation = Citation & { side?: Side };

export type Node = {
  id: string;
  layer: number;
  kind: "head" | "tail" | "bridge" | "window";
  /** An entity, or a window's document. */
  term: Term;
  place?: Span;
  /** The largest effect among its cited sentences. Without one, it was cut. */
  effect?: number;
};
export type Edge = { from: string; to: string; effect?: number };
export type Graph = { nodes: Node[]; edges: Edge[] };

type Part = Omit<PathPart, "path"> & { effect?: number };

/** How many cut paths, and bridges of each, are drawn until the user asks for all. */
const FEW = { paths: 4, bridges: 2 };

const stronger = (a?: number, b?: number) => (a === undefined || (b !== undefined && b > a) ? b : a);
const cites = (citation: Citation, part: Part) =>
  citation.document === part.document && citation.bridge === part.bridge && contains(part, citation);

function graphOf({ s, o }: Triple, parts: Part[]): Graph {
  const nodes = new Map<string, Node>();
  const edges = new Map<string, Edge>();
  const add = (node: Node) => {
    nodes.set(node.id, { ...node, effect: stronger(nodes.get(node.id)?.effect, node.effect) });
    return node.id;
  };
  for (const { document, start, end, side, bridge, effect } of parts) {
    const head = add({ id: "head", layer: 0, kind: "head", term: s, effect });
    const tail = add({ id: "tail", layer: 4, kind: "tail", term: o, effect });
    const layer = side === "head" ? 1 : side === "tail" ? 3 : 2;
    const window = add({
      id: `${side} ${document} ${start}`,
      layer,
      kind: "window",
      term: document,
      place: { start, end },
      effect,
    });
    const middle = bridge && add({ id: bridge, layer: 2, kind: "bridge", term: bridge, effect });
    const before = middle && side === "tail" ? middle : head;
    const after = middle && side === "head" ? middle : tail;
    for (const edge of [
      { from: before, to: window },
      { from: window, to: after },
    ]) {
      const id = `${edge.from} ${edge.to}`;
      edges.set(id, { ...edge, effect: stronger(edges.get(id)?.effect, effect) });
    }
  }
  return { nodes: [...nodes.values()], edges: [...edges.values()] };
}

/** The cited sentences that no offered path holds, as one window for each document and side. */
function strays(citations: SidedCitation[]): Part[] {
  const placed = citations.filter(({ bridge, side }) => !bridge || side);
  return [...groupBy(placed, ({ document, side }) => `${document} ${side}`).values()].flatMap((own) => {
    const [start, end] = [Math.min(...own.map(({ start }) => start)), Math.max(...own.map(({ end }) => end))];
    return own.map((citation) => ({ ...citation, start, end }));
  });
}

export function reasoningGraph(
  triple: Triple,
  citations: SidedCitation[],
  offered: PathPart[],
  all: boolean,
) {
  const parts = offered.map((part) => ({
    ...part,
    effect: citations
      .filter((citation) => cites(citation, part))
      .map(({ effect }) => effect)
      .reduce<number | undefined>(stronger, undefined),
  }));
  const isCited = ({ effect }: Part) => effect !== undefined;
  const paths = [...groupBy(parts, ({ path }) => path).values()];
  const cut = paths.filter(
    (path) => ![...groupBy(path, ({ bridge }) => bridge).values()].some((ends) => ends.every(isCited)),
  );
  const citedBridges = new Set(citations.map(({ bridge }) => bridge));
  const withFewBridges = (path: Part[]) => {
    const bridges = distinct(path.map(({ bridge }) => bridge)).sort(
      (a, b) => Number(citedBridges.has(b)) - Number(citedBridges.has(a)),
    );
    return path.filter(({ bridge }) => !bridge || bridges.indexOf(bridge) < FEW.bridges);
  };
  const counted = [
    ...parts.filter(isCited),
    ...strays(citations.filter((citation) => !offered.some((part) => cites(citation, part)))),
  ];
  const few = [...paths.filter((path) => !cut.includes(path)), ...cut.slice(0, FEW.paths)].flatMap(
    withFewBridges,
  );
  const whole = graphOf(triple, [...counted, ...parts]);
  const part = graphOf(triple, [...counted, ...few]);
  return {
    graph: all ? whole : part,
    offered: paths.length,
    cut: cut.length,
    canFold: whole.edges.length > part.edges.length,
  };
}
