import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { EX, fixture, visit } from "./visit";

test("the editor runs stored queries, typed ones and updates, but nothing that a link brings", async (t) => {
  const { page, open, press, holds, shows } = await visit(t, { trig: fixture("provenance") });
  const run = async (text: string) => {
    await page.getByRole("textbox").focus();
    await press("Control+a", "Backspace");
    await page.keyboard.insertText(text);
    await press("Control+Enter");
  };
  const says = (words: string) => shows("[aria-label=Result] strong", [words]);
  const insert = `PREFIX ex: <${EX}> # SELECT\nINSERT DATA { ex:a ex:b "c" }`;
  await open("sparql", { query: insert });
  await page.getByRole("button", { name: "Run update" }).waitFor();
  const stored = readdirSync(new URL("../../queries", import.meta.url)).map((file) =>
    file.replace(".rq", ""),
  );
  await shows("[aria-label='Stored queries'] a", stored.sort());

  await page.getByRole("link", { name: "new-facts" }).click();
  await page.getByRole("textbox").getByText("FILTER NOT EXISTS { ?s ?p ?o }").waitFor();
  await page.getByRole("button", { name: "Run query" }).click();
  await shows("tbody td:last-child", ["0.9", "0.7", "0.5"]);
  assert.equal(await holds("ex:a ex:b ?c"), false);

  await run(insert);
  await says("The update is written");
  await run(`CONSTRUCT WHERE { <${EX}a> ?p ?o }`);
  await shows("tbody td", [`${EX}a`, `${EX}b`, "c"]);
  await run(`ASK { <${EX}a> ?p "d" }`);
  await says("No");
  await run("SELECT nonsense");
  await page.getByText("The request failed").waitFor();

  const digits = (name: string) => `VALUES ?${name} { 0 1 2 3 4 5 6 7 8 9 10 }`;
  await run(`SELECT * { ${["a", "b", "c"].map(digits).join(" ")} }`);
  await says("The first 1,000 rows");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download all" }).click(),
  ]);
  assert.equal(
    readFileSync(await download.path(), "utf8")
      .trim()
      .split("\n").length,
    1 + 11 ** 3,
  );

  await page.getByRole("textbox").focus();
  await press("Tab");
  await shows("button:focus", ["Run query Ctrl Enter"]);
});
