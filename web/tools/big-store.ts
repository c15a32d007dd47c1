// Makes up a store of any size, in the shape that jobs write: short documents, their entities,
// and facts with cited sentences. A few entities and relations have most of the facts.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

const RW = "urn:relweave:";
const RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
const XSD = "http://www.w3.org/2001/XMLSchema#";
const OA = "http://www.w3.org/ns/oa#";
const PROV = "http://www.w3.org/ns/prov#";
const LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>";
const SYLLABLES = "ka lo mi ren tu vas ol bri sen da gor ith ul fen ya zor".split(" ");
const FACTS_A_DOCUMENT = 20;
const FACTS_AN_ENTITY = 5;

const manifest = new URL("../../models/default/manifest.json", import.meta.url);
const relations: { iri: string; label: string }[] = JSON.parse(readFileSync(manifest, "utf8")).relations;

let seed = 1;
function random(): number {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}

/** A number below `count`, the low ones far more often. */
const skewed = (count: number) => Math.floor(count * random() ** 3);

function nameOf(entity: number): string {
  const word = (digits: string) =>
    [...digits]
      .map((digit) => SYLLABLES[Number.parseInt(digit, 16)])
      .join("")
      .replace(/^./, (first) => first.toUpperCase());
  const digits = entity.toString(16).padStart(5, "0");
  return `${word(digits.slice(-3))} ${word(digits.slice(0, -3))}`;
}

/** The name that relweave gives a statement, without which a verdict would not find it. */
function statementName(s: string, p: string, o: string): string {
  const hash = createHash("sha256");
  const properties = { type: `${RDF}Statement`, subject: s, predicate: p, object: o };
  for (const part of Object.entries(properties).flatMap(([name, value]) => [RDF + name, value, ""])) {
    const length = Buffer.alloc(8);
    length.writeUInt32LE(Buffer.byteLength(part));
    hash.update(length).update(part);
  }
  return hash.digest("hex").slice(0, 32);
}

const node = (kind: string, name: string | number) => `<${RW}${kind}:${name}>`;
const decimal = (value: number) => `"${Number(value.toFixed(3))}"^^<${XSD}decimal>`;
const integer = (value: number) => `"${value}"^^<${XSD}integer>`;
const described = (subject: string, properties: [string, string][], graph = "provenance") =>
  properties.map(([property, value]) => `${subject} <${property}> ${value} <${RW}${graph}> .\n`).join("");

/** The quads of a document and of its facts. Two facts share each sentence. */
function documentQuads(number: number, entities: number, seen: Set<string>): string {
  const document = `<http://example.org/document/${number}>`;
  const run = node("run", number % 100 === 0 ? "small" : "large");
  let quads = "";
  let text = "";
  for (let sentence = 0; sentence < FACTS_A_DOCUMENT / 2; sentence++) {
    const head = Math.floor(random() * entities);
    const place = `${number}-${sentence}`;
    const clauses: string[] = [];
    while (clauses.length < 2) {
      const relation = relations[skewed(relations.length)];
      const tail = skewed(entities);
      if (!relation || tail === head) continue;
      const [s, p, o] = [
        `http://example.org/entity/${head}`,
        relation.iri,
        `http://example.org/entity/${tail}`,
      ];
      const name = statementName(s, p, o);
      if (seen.has(name)) continue;
      seen.add(name);
      clauses.push(`${relation.label} ${nameOf(tail)}`);
      const statement = node("statement", name);
      const reading = node("reading", name);
      const evidence = node("evidence", name);
      const known: [string, string][] = random() < 0.1 ? [[`${RW}known`, `"true"^^<${XSD}boolean>`]] : [];
      quads += described(`<${s}>`, [[p, `<${o}>`]], "facts");
      quads += described(statement, [
        [`${RDF}type`, `<${RDF}Statement>`],
        [`${RDF}subject`, `<${s}>`],
        [`${RDF}predicate`, `<${p}>`],
        [`${RDF}object`, `<${o}>`],
      ]);
      quads += described(node("support", name), [
        [`${RW}supports`, statement],
        [`${RW}confidence`, decimal(0.999 - 0.7 * random() ** 1.5)],
        [`${PROV}wasGeneratedBy`, run],
        [`${RW}reading`, reading],
        ...known,
      ]);
      quads += described(reading, [
        [`${RW}statement`, statement],
        [`${RW}evidence`, evidence],
      ]);
      quads += described(evidence, [
        [`${RW}passage`, node("passage", place)],
        [`${RW}effect`, decimal(random())],
      ]);
    }
    const quote = `${nameOf(head)} has the ${clauses.join(" and the ")}.`;
    const [start, end] = [text.length, text.length + quote.length];
    const position = node("position", `${start}-${end}`);
    const words = node("quote", place);
    quads += described(node("passage", place), [
      [`${OA}hasSource`, document],
      [`${OA}hasSelector`, position],
      [`${OA}hasSelector`, words],
      [`${RW}version`, node("version", number)],
    ]);
    quads += described(position, [
      [`${RDF}type`, `<${OA}TextPositionSelector>`],
      [`${OA}start`, integer(start)],
      [`${OA}end`, integer(end)],
    ]);
    quads += described(words, [
      [`${RDF}type`, `<${OA}TextQuoteSelector>`],
      [`${OA}exact`, JSON.stringify(quote)],
    ]);
    text += `${quote} `;
  }
  quads += described(node("version", number), [
    [`${RW}document`, document],
    [`${RW}textProperty`, "<https://schema.org/text>"],
  ]);
  return `${quads}${document} <https://schema.org/text> ${JSON.stringify(text)} .\n`;
}

/** N-Quads, in chunks. */
export function* bigStore(facts: number): Generator<string> {
  const entities = Math.ceil(facts / FACTS_AN_ENTITY);
  const seen = new Set<string>();
  seed = 1;
  for (const name of ["small", "large"]) {
    const job = `<http://example.org/job/${name}>`;
    yield described(node("run", name), [[`${RW}job`, job]]);
    yield described(
      job,
      [
        [`${RDF}type`, `<${RW}Job>`],
        [`${RW}status`, `<${RW}Cancelled>`],
      ],
      "jobs",
    );
  }
  for (let entity = 0; entity < entities; entity++) {
    yield `<http://example.org/entity/${entity}> ${LABEL} "${nameOf(entity)}" .\n`;
  }
  for (let number = 0; number < facts / FACTS_A_DOCUMENT; number++) {
    yield documentQuads(number, entities, seen);
  }
}
