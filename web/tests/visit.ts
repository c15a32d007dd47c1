// A server and a browser tab, for one test.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, type TestContext } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import type { BrowserContextOptions } from "playwright-core";
import { launch, newPage, serve } from "../tools/harness";

export const EX = "http://example.org/";
export const WDT = "http://www.wikidata.org/prop/direct/";

const PATIENCE_MS = 30_000;
const browser = await launch();
after(() => browser.close());

export const fixture = (name: string) =>
  readFileSync(new URL(`fixtures/${name}.trig`, import.meta.url), "utf8");

/** Waits until `look` gives what is expected. */
export async function eventually<T>(look: () => Promise<T>, expected: T) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await pause(25)) {
    try {
      return assert.deepEqual(await look(), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

type Options = {
  trig?: string;
  nquads?: string;
  token?: string;
  /** In memory, a job that is reading holds up every update. */
  onDisk?: boolean;
  context?: BrowserContextOptions;
};

/** The test fails if the page throws, breaks its security policy, opens a dialog or asks another host. */
export async function visit(test: TestContext, { trig, nquads, token, onDisk, context }: Options) {
  const folder = onDisk ? mkdtempSync(join(tmpdir(), "relweave-")) : undefined;
  const [server, page] = await Promise.all([
    serve(folder ? ["--location", folder] : [], token),
    newPage(browser, context),
  ]);
  const faults: string[] = [];
  test.after(async () => {
    await Promise.all([page.context().close(), server.stop()]);
    if (folder) rmSync(folder, { recursive: true });
    assert.deepEqual(faults, []);
  });
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
  page.on(
    "console",
    (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  page.on(
    "request",
    (request) => /^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url()) || faults.push(request.url()),
  );

  const post = async (path: string, type: string, body: string) => {
    const headers = { "content-type": type, accept: "text/csv", authorization: `Bearer ${token}` };
    const response = await fetch(server.url + path, { method: "POST", headers, body });
    const text = await response.text();
    assert.ok(response.ok, text);
    return text;
  };
  const prefixed = (text: string) => `PREFIX ex: <${EX}> ${text}`;
  const update = (text: string) => post("update", "application/sparql-update", prefixed(text));
  const select = async (text: string) =>
    (await post("query", "application/sparql-query", prefixed(text))).split("\r\n").slice(1, -1);
  const holds = async (pattern: string) =>
    (await select(`SELECT (1 AS ?yes) { ${pattern} } LIMIT 1`)).length > 0;
  if (trig) await post("store", "application/trig", trig);
  if (nquads) await post("store", "application/n-quads", nquads);

  const texts = async (selector: string) =>
    (await page.locator(selector).allTextContents()).map((text) => text.replace(/\s+/g, " ").trim());
  return {
    server,
    page,
    update,
    select,
    holds,
    texts,
    shows: (selector: string, expected: string[]) => eventually(() => texts(selector), expected),
    open: (view: string, params: Record<string, string> = {}) =>
      page.goto(`${server.url}#/${view}?${new URLSearchParams(params)}`),
    async press(...keys: string[]) {
      for (const key of keys) await page.keyboard.press(key);
    },
    async enrich() {
      await update("INSERT DATA { GRAPH rw:jobs { ex:all a rw:Job } }");
      await eventually(() => holds("GRAPH rw:jobs { ex:all rw:status rw:Done }"), true);
    },
  };
}
