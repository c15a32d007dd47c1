// The facts of a text that is not in the store.

import { select } from "../sparql/client";
import { literal, sparql } from "../sparql/terms";
import { type FindingRow, findings } from "./documents";
import { mentionsIn } from "./live";
import { learn } from "./names";

export async function tryText(text: string, signal: AbortSignal) {
  const source = sparql`rw:text ${literal(text)}`;
  const query = sparql`SELECT * { SERVICE rw:extract {
    [] ${source} ; rw:head ?s ; rw:relation ?p ; rw:tail ?o ; rw:confidence ?confidence ; rw:rule ?rule ;
       rw:start ?start ; rw:end ?end ; rw:quote ?quote ; rw:effect ?effect ; rw:bridge ?bridge } }`;
  const rows: Promise<FindingRow[]> = select(query, signal);
  const [found, mentions] = await Promise.all([
    rows.then((rows) => findings(rows, signal)),
    mentionsIn(source, signal),
  ]);
  await learn(
    mentions.map((mention) => mention.entity),
    signal,
  );
  return { findings: found, mentions };
}
