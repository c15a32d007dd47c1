import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { EX, eventually, fixture, visit, WDT } from "./visit";

const IMAGE = "<img src=x onerror=alert(2)>";

test("markup stays text in every view, and a javascript: IRI is no link", async (t) => {
  const { page, open, press, holds, enrich } = await visit(t, { trig: fixture("markup") });
  const staysText = async (...texts: string[]) => {
    for (const text of texts) await page.getByText(text).first().waitFor();
    assert.equal(await page.locator("main :is(img, script, b)").count(), 0);
    const links = await page
      .locator("a")
      .evaluateAll((links) => links.map((link) => link.getAttribute("href") ?? ""));
    assert.deepEqual(
      links.filter((link) => !/^(#\/|https?:\/\/|licences.txt$)/.test(link)),
      [],
    );
  };
  await enrich();
  await open("facts", { relation: `${WDT}P19` });
  await staysText(
    IMAGE,
    '<b>A "note"</b> } \\u0022',
    "<script>alert(4)</script> &amp;",
    "javascript:alert(1)",
    "The documents offer",
  );
  await press("a");
  await eventually(() => holds("GRAPH rw:review { [] rdf:subject <javascript:alert(1)> }"), true);
  await staysText(`Accepted: Ida Voss – place of birth – ${IMAGE}`);
  await open("documents", { search: '"note"</b> } \\u0022' });
  await staysText("<script>alert(4)</script>");
  await page.locator(".documents a").click();
  await staysText("javascript:alert(3)", IMAGE, "Ida Voss 1");
  await open("try", { text: `Ida Voss saw ${IMAGE}.` });
  await staysText(`saw ${IMAGE}`, "mention");
  await open("sparql", { query: "SELECT * { ?s ?p ?o }" });
  await page.getByRole("button", { name: "Run query" }).click();
  await staysText(IMAGE, "javascript:alert(1)");

  await open("facts", { search: '")) } #', verdict: "standing" });
  await staysText("No fact matches");
  await open("fact", { s: `${EX}a> ?p ?o } #`, p: `${WDT}P19`, o: `${EX}b` });
  await staysText("is not an IRI.");
  await open("fact", { s: `${EX}a`, p: `${WDT}P19`, o: '"x" } ; CLEAR ALL # "' });
  await staysText('x" } ; CLEAR ALL #', "relweave has no support for this triple.");
  await press("r");
  await eventually(() => holds(`GRAPH rw:review { [] rdf:object 'x" } ; CLEAR ALL # ' }`), true);
});

test("the page works with a token, behind a proxy that puts it under a path", async (t) => {
  const context = { httpCredentials: { username: "curator", password: "secret" } };
  const { page, server, press, holds } = await visit(t, {
    trig: fixture("provenance"),
    token: "secret",
    context,
  });
  const proxy = createServer((asked, answer) => {
    const path = asked.url?.match(/^\/team\/graph\/(.*)/)?.[1];
    if (path === undefined) return void answer.writeHead(404).end();
    const forwarded = request(
      server.url + path,
      { method: asked.method, headers: asked.headers },
      (response) => response.pipe(answer.writeHead(response.statusCode ?? 502, response.headers)),
    );
    asked.pipe(forwarded.on("error", () => answer.destroy()));
  }).listen(0, "127.0.0.1");
  t.after(() => {
    proxy.close();
    proxy.closeAllConnections();
  });
  await once(proxy, "listening");

  assert.equal((await fetch(server.url)).status, 401);
  const response = await page.goto(`http://127.0.0.1:${(proxy.address() as AddressInfo).port}/team/graph/`);
  assert.match(
    response?.headers()["content-security-policy"] ?? "",
    /default-src 'none'.*frame-ancestors 'none'/,
  );
  await page.locator(".source mark").first().waitFor();
  await press("a");
  await eventually(() => holds("GRAPH rw:review { [] rw:verdict rw:Accepted }"), true);
  await page.getByRole("link", { name: "SPARQL" }).click();
  await page.getByRole("textbox").getByText("rw:facts").waitFor();
});
