import assert from "node:assert/strict";
import { test } from "node:test";
import { EX, eventually, fixture, visit, WDT } from "./visit";

const BIRTH = "GRAPH rw:facts { ex:Ida wdt:P19 ex:Bergen }";
const VERDICTS =
  "SELECT ?p ?verdict { GRAPH rw:review { [] rdf:predicate ?p ; rw:verdict ?verdict } } ORDER BY ?p";

test("the keyboard alone searches, accepts, rejects and undoes, from the least certain fact on", async (t) => {
  const { page, open, press, select, shows } = await visit(t, { trig: fixture("provenance") });
  const focused = (claim: string) => shows(".row:focus .claim", [claim]);
  await open("facts");
  await focused("Ida Voss country of citizenship Norway");
  await press("j", "ArrowDown", "k");
  await focused("Ida Voss educated at Aurland Academy");
  await press("ArrowUp", "Alt+r", "a", "r");
  await focused("Ida Voss place of birth Tjeldvik");
  await eventually(
    () => select(VERDICTS),
    [`${WDT}P27,urn:relweave:Accepted`, `${WDT}P69,urn:relweave:Rejected`],
  );

  await press("k", "k", "r", "u");
  await page.getByText("Undone: Ida Voss – country of citizenship").waitFor();
  await focused("Ida Voss country of citizenship Norway");
  await shows(".row .badge:is(.accepted, .rejected)", ["✓ accepted", "✕ rejected"]);

  await press("?");
  await page.getByRole("dialog").getByText("Undo the last verdict").waitFor();
  await press("r", "Escape", "/");
  await page.keyboard.type("tjeldvik");
  await press("Enter");
  await eventually(async () => new URL(page.url()).hash.includes("search=tjeldvik"), true);
  await page.locator(".row:focus").waitFor();
  await press("Enter");
  await page.locator(".sheet .source").first().waitFor();
  const focusIsOn = (selector: string) =>
    page.evaluate((selector) => document.activeElement?.matches(selector), selector);
  for (let tabs = 0; !(await focusIsOn(".source a")); tabs++) {
    assert.ok(tabs < 10, "Tab does not reach the fact's document");
    await press("Tab");
  }
  await press("Enter");
  await page.locator(".pointed").waitFor();
  assert.deepEqual(await select(VERDICTS), [
    `${WDT}P27,urn:relweave:Accepted`,
    `${WDT}P69,urn:relweave:Rejected`,
  ]);
});

test("a rejected fact leaves, and comes back with its sentence when the verdict is lifted", async (t) => {
  const { page, open, press, holds, shows, enrich } = await visit(t, { trig: fixture("painter") });
  const isCited = () => page.locator(".cited", { hasText: "She was born in Bergen." }).waitFor();
  await enrich();
  await open("facts", { relation: `${WDT}P19` });
  await isCited();
  await press("r");
  await eventually(() => holds(BIRTH), false);
  await page.getByText("No job writes it while this verdict stands.").waitFor();
  await press("u");
  await eventually(() => holds(BIRTH), true);
  await isCited();

  await press("r");
  await eventually(() => holds(BIRTH), false);
  // Until the page knows that the verdict is written, it asks before it lets anyone leave.
  await page.getByText("Rejected: Ida Voss").waitFor();
  await page.goto("about:blank");
  await open("facts", { verdict: "rejected", search: "bergen" });
  await shows(".row .claim", ["Ida Voss place of birth Bergen"]);
  await press("c");
  await isCited();
  assert.equal(await holds("GRAPH rw:review { ?s ?p ?o }"), false);

  await press("a");
  await page.getByText("1 accepted, 0 rejected").waitFor();
  await open("facts", { verdict: "accepted" });
  await shows(".row .confidence", ["1.00"]);
});

test("a verdict that could not be saved says so, and is not shown as given", async (t) => {
  const { page, open, press, shows } = await visit(t, { trig: fixture("provenance") });
  await page.route("**/update", (route) => route.fulfill({ status: 500, body: "the disk is full" }));
  await open("fact", { s: `${EX}Ida`, p: `${WDT}P19`, o: `${EX}Tjeldvik` });
  await page.locator(".cited").waitFor();
  await press("a");
  await page.getByText("was not saved. the disk is full").waitFor();
  await shows(".badge.accepted", []);
});

test("a verdict leaves a person's other notes on the triple", async (t) => {
  const note = `GRAPH rw:review { ex:note rdf:subject ex:Ida ; rdf:predicate wdt:P19 ; rdf:object ex:Tjeldvik ; rdfs:comment "ask Jon" }`;
  const { page, open, press, holds, select } = await visit(t, { trig: `${fixture("provenance")}\n${note}` });
  await open("fact", { s: `${EX}Ida`, p: `${WDT}P19`, o: `${EX}Tjeldvik` });
  await page.locator(".cited").waitFor();
  await press("a");
  await eventually(() => select(VERDICTS), [`${WDT}P19,urn:relweave:Accepted`]);
  assert.ok(await holds(note));
});
