import assert from "node:assert/strict";
import { test } from "node:test";
import { EX, eventually, fixture, visit, WDT } from "./visit";

const CITIZEN = { s: `${EX}Ida`, p: `${WDT}P27`, o: `${EX}Norway` };

test("a fact shows its sentences, the paths that counted and were cut, and a chain whose premises open", async (t) => {
  const { page, open, shows, update } = await visit(t, { trig: fixture("provenance") });
  await open("fact", CITIZEN);
  await shows(".source figcaption", ["life", "village"]);
  await shows(".cited", ["Ida Voss was born in Tjeldvik.", "Tjeldvik is a village in Norway."]);
  await shows(".source mark.head", ["Ida Voss"]);
  await shows(".source mark.bridge", ["Tjeldvik", "Tjeldvik"]);
  await shows(".source mark.tail", ["Norway"]);
  const [strong = 0, weak = 0] = await page
    .locator(".cited")
    .evaluateAll((spans) =>
      spans.map((span) => Number(getComputedStyle(span).backgroundColor.match(/([\d.]+)\)$/)?.[1])),
    );
  assert.ok(strong > weak && weak > 0, `opacities ${strong} and ${weak}`);

  await shows(".diagram .node.cut bdi", ["Aurland Academy", "camp"]);
  await shows(".diagram .node:not(.cut) bdi", ["Ida Voss", "life", "Tjeldvik", "village", "Norway"]);
  assert.deepEqual(
    [await page.locator("path.counted").count(), await page.locator("path.cut").count()],
    [4, 3],
  );
  await page.getByText("The documents offer 2 paths for this pair, and 1 was cut.").waitFor();

  await shows(".chain .node", ["Ida Voss", "Tjeldvik", "Norway"]);
  await page.getByRole("button", { name: "Premise: Tjeldvik – country – Norway" }).click();
  await page.getByText("Your own graph states this.").waitFor();
  await page.getByRole("button", { name: "Premise: Ida Voss – place of birth" }).click();
  await shows(".premise mark.tail", ["Tjeldvik"]);
  await page.getByRole("link", { name: "Open this premise" }).click();
  await shows(".fact h2", ["Ida Voss place of birth Tjeldvik"]);
  await shows(".diagram .node bdi", ["Ida Voss", "life", "Tjeldvik"]);

  await update(
    "DELETE WHERE { ex:life schema:text ?text } ; INSERT DATA { ex:life schema:text 'Another life.' }",
  );
  await page.reload();
  await page.getByText("The document has changed since this was cited.").waitFor();
  await shows("blockquote", ["Ida Voss was born in Tjeldvik."]);
});

test("without the other paths, those that counted are still drawn", async (t) => {
  const { page, open, shows } = await visit(t, { trig: fixture("provenance") });
  await page.route("**/query", (route) =>
    route.request().postData()?.includes("rw:path")
      ? route.fulfill({ status: 503, body: "too slow" })
      : route.continue(),
  );
  await open("fact", CITIZEN);
  await page.getByText("too slow").waitFor();
  await shows(".diagram .node bdi", ["Ida Voss", "life", "Tjeldvik", "village", "Norway"]);
  await page.unroute("**/query");
  await page.getByRole("button", { name: "Try again" }).click();
  await shows(".diagram .node.cut bdi", ["Aurland Academy", "camp"]);
});

test("every view fits a narrow window, and follows the colour scheme", async (t) => {
  const { page, open } = await visit(t, {
    trig: fixture("provenance"),
    context: { viewport: { width: 360, height: 700 } },
  });
  const views: [string, Record<string, string>, string][] = [
    ["facts", {}, "li .diagram .node.cut"],
    ["fact", CITIZEN, ".sheet .chain"],
    ["documents", {}, ".documents"],
    ["document", { iri: `${EX}life` }, ".entities"],
    ["jobs", {}, ".job"],
    ["try", {}, ".trial"],
    ["sparql", { stored: "why" }, ".cm-content"],
  ];
  for (const [view, params, selector] of views) {
    await open(view, params);
    await page.locator(selector).first().waitFor();
    const overflows = await page
      .locator("html, main, .top nav")
      .evaluateAll((boxes) => boxes.map((box) => box.scrollWidth - box.clientWidth));
    assert.deepEqual(overflows, [0, 0, 0], view);
  }
  const isDark = () =>
    page.evaluate(
      () => Number(getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)?.[0]) < 128,
    );
  assert.equal(await isDark(), false);
  await page.emulateMedia({ colorScheme: "dark" });
  await eventually(isDark, true);
});
