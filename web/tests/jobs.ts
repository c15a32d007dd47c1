import assert from "node:assert/strict";
import { test } from "node:test";
import { EX, eventually, fixture, visit } from "./visit";

/** A selection that goes on until it is cancelled. */
const ENDLESS = `SELECT ?document { ${Array.from({ length: 20 }, (_, n) => `LATERAL { ?s${n} ?p${n} ?o${n} }`).join(" ")} }`;

test("jobs are started, watched, cancelled and withdrawn", async (t) => {
  const { page, open, holds } = await visit(t, { trig: fixture("painter"), onDisk: true });
  const job = (name: string) => page.getByRole("listitem", { name });
  const reaches = (name: string, status: string) => job(name).getByText(status, { exact: true }).waitFor();
  const start = async (name: string, documents: string) => {
    await eventually(() => page.getByLabel("Name or IRI").inputValue(), "");
    await page.getByLabel("Name or IRI").fill(name);
    await page.getByLabel("Documents: a SELECT").fill(documents);
    await page.getByRole("button", { name: "Start job" }).click();
  };
  await open("jobs");
  await page.getByText("No jobs yet").waitFor();
  await page.getByText("Choose what to read").click();
  await start("endless", ENDLESS);
  await reaches("endless", "Running");
  assert.ok(await job("endless").getByRole("progressbar").isVisible());
  await page.getByLabel("Vocabulary").selectOption("schema.org");
  await start('all "of it"', "");
  await reaches("of it", "Queued");
  await job("endless").getByRole("button", { name: "Cancel" }).click();
  await reaches("endless", "Cancelled");
  await reaches("of it", "Done");
  assert.ok(await holds("GRAPH rw:facts { ex:Ida schema:birthPlace ex:Bergen }"));

  await start("broken", "SELECT ?nothing {}");
  await reaches("broken", "Failed");
  assert.match(await job("broken").locator(".remark").innerText(), /\?document/);
  await start("broken", "");
  await page.getByText("There is a job “broken” already.").waitFor();

  await job("of it").getByRole("link").click();
  await page.locator(".row", { hasText: "Ida Voss birth place Bergen" }).waitFor();
  await page.goBack();
  await job("of it").getByRole("button", { name: "Withdraw its facts" }).click();
  await job("of it").getByRole("button", { name: "Withdraw them" }).click();
  await eventually(() => holds("GRAPH rw:facts { ?s ?p ?o }"), false);
});

test("a job writes chosen properties to a graph of its own, where they can be judged", async (t) => {
  const { page, open, press, select, shows } = await visit(t, { trig: fixture("painter") });
  const graphs = () => select("SELECT ?graph { GRAPH ?graph { ex:Ida wdt:P19 ex:Bergen } }");
  await open("jobs");
  await page.getByText("Choose what to write").click();
  await page.getByLabel("Properties: whole IRIs").fill("http://www.wikidata.org/prop/direct/P19");
  await page.getByLabel("Graph for the facts").fill("urn:births");
  await page.getByRole("button", { name: "Start job" }).click();
  await eventually(graphs, ["urn:births"]);
  await open("facts", { entity: `${EX}Ida` });
  await shows(".row .claim", ["Ida Voss place of birth Bergen"]);
  await page.getByText("for the graph urn:births").waitFor();
  await press("r");
  await eventually(graphs, []);
});

test("a pasted text shows its facts, and nothing is written", async (t) => {
  const { page, open, press, select, shows } = await visit(t, { trig: fixture("painter") });
  const size = () => select("SELECT (COUNT(*) AS ?size) { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }");
  const before = await size();
  const text = page.getByLabel("Text to read");
  await open("try");
  await text.fill('Jon Moe is a poet. He was born in Oslo.\nHis "songs" 🎶 end in \\u0022 }.');
  await press("Control+Enter");
  await page.locator(".row", { hasText: "Jon Moe place of birth Oslo" }).click();
  await page.locator(".cited", { hasText: "He was born in Oslo." }).waitFor();
  await shows(".text mark.tail", ["Oslo"]);
  assert.doesNotMatch(page.url(), /Oslo/);
  await page.reload();
  await page.locator(".row", { hasText: "Jon Moe place of birth Oslo" }).waitFor();
  await text.fill("Nobody is named here.");
  await press("Control+Enter");
  await page.getByText("No facts in this text").waitFor();
  await text.fill("é ".repeat(22_000));
  await page.getByText("This is more than 64 KiB.").waitFor();
  assert.deepEqual(await size(), before);
});
