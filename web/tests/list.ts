import assert from "node:assert/strict";
import { test } from "node:test";
import { bigStore } from "../tools/big-store";
import { EX, eventually, fixture, visit, WDT } from "./visit";

const CITIZEN = "Ida Voss country of citizenship Norway";
const SCHOOL = "Ida Voss educated at Aurland Academy";
const BIRTH = "Ida Voss place of birth Tjeldvik";
const COUNTRY = "Tjeldvik country Norway";

test("the first screen lists facts by their labels, and every filter narrows it and is in the URL", async (t) => {
  const { page, server, shows } = await visit(t, { trig: fixture("provenance") });
  const lists = (...facts: string[]) => shows(".row .claim", facts);
  const choose = (name: string, label: string) =>
    page.getByRole("combobox", { name }).selectOption({ label });
  const reset = () => page.getByRole("button", { name: "Reset", exact: true }).click();
  await page.goto(server.url);
  await lists(CITIZEN, SCHOOL, BIRTH, COUNTRY);
  await shows(".row .confidence", ["0.50", "0.70", "0.90", "0.98"]);

  await page.getByRole("searchbox").fill("norw");
  await lists(CITIZEN, COUNTRY);
  await choose("New or known", "Known");
  await lists(COUNTRY);
  await page.reload();
  await lists(COUNTRY);
  await choose("New or known", "New");
  await lists(CITIZEN);
  await page.goBack();
  await lists(COUNTRY);
  await reset();

  await choose("Job", "second");
  await lists(SCHOOL, BIRTH);
  await choose("Relation", "place of birth");
  await lists(BIRTH);
  await choose("Verdict", "Accepted");
  await page.getByRole("button", { name: "reset them all" }).click();

  await page.getByLabel("Document").fill(`${EX}village`);
  await page.keyboard.press("Enter");
  await lists(CITIZEN, COUNTRY);
  await choose("Relation", "country of citizenship");
  await lists(CITIZEN);
  await reset();

  await page.getByLabel("Least confidence").fill("0.7");
  await page.getByLabel("Most confidence").fill("0.9");
  await page.keyboard.press("Enter");
  await choose("Order", "Most certain");
  await lists(BIRTH, SCHOOL);
});

test("pages skip and repeat nothing, in a store too large to sort and while verdicts shorten the list", async (t) => {
  // Few different confidences, so that pages end in the middle of one.
  const nquads = [...bigStore(3200)].join("").replace(/(confidence> "0\.\d)\d+/g, "$1");
  const { page, open, press, select, shows } = await visit(t, { nquads });
  const facts = async () => {
    await page.locator(".row").first().waitFor();
    const links = await page
      .locator(".row")
      .evaluateAll((rows) => rows.map((row) => row.getAttribute("href") ?? ""));
    return links.map((link) => [...new URLSearchParams(link.split("?")[1]).values()].join());
  };
  const turn = async (key: string) => {
    const before = await facts();
    await press(key);
    await eventually(async () => (await facts()).some((fact) => before.includes(fact)), false);
  };
  const named = (end: string) => `EXISTS { ${end} rdfs:label ?name FILTER(CONTAINS(LCASE(?name), "lo")) }`;
  const cases: [Record<string, string>, string][] = [
    [{ search: "lo", max: "0.3" }, `FILTER(?confidence <= 0.3 && (${named("?s")} || ${named("?o")}))`],
    [
      { novelty: "known", order: "surest", min: "0.7" },
      "GRAPH rw:provenance { ?support rw:known true } FILTER(?confidence >= 0.7)",
    ],
  ];
  for (const [params, condition] of cases) {
    const expected = await select(`SELECT ?s ?p ?o { GRAPH rw:provenance {
      ?support rw:confidence ?confidence ; rw:supports [ rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o ] } ${condition} }`);
    await page.goto("about:blank");
    await open("facts", params);
    const seen = await facts();
    await press("r", "a", "r");
    await shows(".row .badge:is(.accepted, .rejected)", ["✕ rejected", "✓ accepted", "✕ rejected"]);
    while (await page.getByRole("button", { name: "Next" }).isEnabled()) {
      await turn("n");
      seen.push(...(await facts()));
    }
    assert.ok(expected.length > 100);
    assert.deepEqual([...seen].sort(), [...expected].sort());
    const last = await facts();
    await turn("p");
    await page.goBack();
    await eventually(facts, last);
  }
});

test("empty, loading and failed lists say what to do", async (t) => {
  const { page, server, open } = await visit(t, {});
  let answer = () => {};
  const held = new Promise<void>((resolve) => {
    answer = resolve;
  });
  await page.route("**/query", (route) => held.then(() => route.continue()));
  await open("facts");
  await page.getByText("Loading the facts…").waitFor();
  answer();
  await page.getByRole("link", { name: "start a job" }).waitFor();
  await open("facts", { relation: "not an IRI" });
  await page.getByText("“not an IRI” is not an IRI.").waitFor();
  await server.stop();
  await open("facts", { relation: `${WDT}P19` });
  await page.getByText("Check that relweave serve is running").waitFor();
  assert.ok(await page.getByRole("button", { name: "Try again" }).isVisible());
});
