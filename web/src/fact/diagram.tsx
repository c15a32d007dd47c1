// Draws a layered graph: left to right, or top to bottom in a narrow window.
// Nodes are HTML, so that names wrap and links take the focus. Edges are SVG beneath them.

import { groupBy } from "../collections";
import { useObserved } from "../observable";
import { narrow } from "../parts/narrow";
import { documentHref } from "../route";
import { nameOf } from "../store/names";
import type { Edge, Graph, Node } from "./graph";

/** The pixels that each node adds to the drawing, in the direction in which it grows. */
const ROOM = { row: 62, column: 104, layer: 72 };
/** The share of a layer's width that its nodes take. */
const FILL = 0.76;

function Box({ node: { kind, term, place, effect }, style }: { node: Node; style: Record<string, string> }) {
  const name = nameOf(term);
  const cut = effect === undefined;
  const classes = `node ${kind}${cut ? " cut" : ""}`;
  if (kind !== "window") {
    return (
      <li class={classes} style={style} title={`${kind}: ${name}`}>
        <bdi>{name}</bdi>
      </li>
    );
  }
  return (
    <li class={classes} style={{ ...style, "--effect": effect ?? 0 }} title={name}>
      <a href={documentHref(term, place)}>
        <bdi>{name}</bdi>
        <small>{effect === undefined ? "cut" : `effect ${effect.toFixed(2)}`}</small>
      </a>
    </li>
  );
}

export function Diagram({ graph }: { graph: Graph }) {
  const upright = useObserved(narrow);
  const layers = [
    ...groupBy(
      graph.nodes.toSorted((a, b) => a.layer - b.layer),
      ({ layer }) => layer,
    ).values(),
  ];
  const widest = Math.max(1, ...layers.map((layer) => layer.length));
  // Centres, in percent of the drawing: along the paths, and across them.
  const span = 100 / (layers.length - (upright ? 0 : 1 - FILL));
  const reach = upright ? 0 : (span * FILL) / 2;
  const placed = layers.flatMap((layer, index) =>
    layer.map((node, rank) => ({
      node,
      along: index * span + (upright ? span / 2 : reach),
      across: 50 + ((rank - (layer.length - 1) / 2) * 100) / widest,
    })),
  );
  const point = (along: number, across: number) => (upright ? `${across} ${along}` : `${along} ${across}`);
  const curve = ({ from, to, effect }: Edge) => {
    const [a, b] = [from, to].map((id) => placed.find(({ node }) => node.id === id));
    if (!a || !b) return null;
    const middle = (a.along + b.along) / 2;
    const path = `M${point(a.along + reach, a.across)}C${point(middle, a.across)} ${point(middle, b.across)} ${point(b.along - reach, b.across)}`;
    return (
      <path
        key={from + to}
        d={path}
        class={effect === undefined ? "cut" : "counted"}
        style={{ "--effect": effect ?? 0 }}
      />
    );
  };
  const size = upright
    ? { height: `${layers.length * ROOM.layer}px`, minWidth: `${widest * ROOM.column}px` }
    : { height: `${widest * ROOM.row}px` };
  const width = upright ? `min(${92 / widest}%, 14rem)` : `${span * FILL}%`;
  return (
    <div class="diagram">
      <div style={size}>
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
          {graph.edges.toReversed().map(curve)}
        </svg>
        <ul>
          {placed.map(({ node, along, across }) => (
            <Box
              key={node.id}
              node={node}
              style={{ width, left: `${upright ? across : along}%`, top: `${upright ? along : across}%` }}
            />
          ))}
        </ul>
      </div>
    </div>
  );
}
