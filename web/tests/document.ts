import { test } from "node:test";
import { EX, eventually, fixture, visit } from "./visit";

test("a document shows its mentions and the facts that came from it", async (t) => {
  const { page, open, shows } = await visit(t, { trig: fixture("provenance") });
  await open("documents");
  await page.getByRole("searchbox").fill("STUDIED");
  await shows(".documents strong", ["life"]);
  await page.getByRole("link", { name: "life" }).click();
  await shows(".text mark", ["Ida Voss", "Tjeldvik", "Aurland Academy"]);
  await shows(".row .claim", [
    "Ida Voss place of birth Tjeldvik",
    "Ida Voss educated at Aurland Academy",
    "Ida Voss country of citizenship Norway",
  ]);
  await page.getByRole("button", { name: "Aurland Academy 1" }).click();
  await shows(".row .claim", ["Ida Voss educated at Aurland Academy"]);
  await page.locator(".row").click();
  await shows(".cited", ["She studied at Aurland Academy."]);
  await page.getByRole("link", { name: "Why" }).click();
  await shows(".fact h2", ["Ida Voss educated at Aurland Academy"]);
});

test("a blank node's text, and one under the user's own property, are shown too", async (t) => {
  const trig = `${fixture("painter")} [] schema:text "Jon Moe is a poet. He was born in Oslo." .
    ex:letter ex:body "Ida Voss was a painter. She died in Oslo." .`;
  const { page, open, shows, update, holds, enrich } = await visit(t, { trig });
  await update(`INSERT DATA { GRAPH rw:jobs { ex:own a rw:Job ;
    rw:documents "SELECT * { ?document <http://example.org/body> ?text }" } }`);
  await enrich();
  await eventually(() => holds("GRAPH rw:jobs { ex:own rw:status rw:Done }"), true);
  for (const [words, head] of [
    ["is a poet", "Jon Moe"],
    ["She died", "Ida Voss"],
  ] as const) {
    await open("documents");
    await page.getByRole("link", { name: words }).click();
    await shows(".text mark", [head, "Oslo"]);
  }
});

test("a link into a long document opens at its place", async (t) => {
  const filler = "The tide came in. ".repeat(4000);
  const sentence = "Jon Moe saw Oslo.";
  const trig = `${fixture("painter")} ex:log schema:text "Ida Voss slept. ${filler}${sentence} ${filler}" .`;
  const { page, open, shows } = await visit(t, { trig });
  const start = `Ida Voss slept. ${filler}`.length;
  await open("document", { iri: `${EX}log`, at: `${start}-${start + sentence.length}` });
  await shows(".pointed", [sentence]);
  await shows(".text mark", ["Jon Moe", "Oslo"]);
  for (let portion = 0; portion < 4; portion++)
    await page.getByRole("button", { name: "Show earlier text" }).click();
  await shows(".text mark", ["Ida Voss", "Jon Moe", "Oslo"]);
});
