// Times the review page on a made-up store of 500,000 facts, in headless Chromium.
// The store is made once, and kept in the user's cache. Each run works on a copy.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Page } from "playwright-core";
import { bigStore } from "./big-store";
import { launch, newPage, RELWEAVE, serve } from "./harness";

const FACTS = 500_000;
const REPEATS = 5;
const STORE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "relweave", "page-bench");
const SCRATCH = `${STORE}.scratch`;
const WDT = "http://www.wikidata.org/prop/direct/";

const LISTS: Record<string, string> = {
  "the first screen": "",
  "most certain first": "order=surest",
  "far down the list": "from=0.9&skip=500",
  "the commonest relation": `relation=${WDT}P1001`,
  "a rare relation": `relation=${WDT}P937`,
  "one document": "document=http://example.org/document/7",
  "a job with 1% of the facts": "job=http://example.org/job/small",
  "known facts": "novelty=known",
  "the entity with the most facts": "entity=http://example.org/entity/0",
  "a search for one name": "search=Lomiren+Kalo",
  "a search for a common syllable": "search=ren",
  "known facts of that entity in that job":
    "novelty=known&entity=http://example.org/entity/0&job=http://example.org/job/small",
};

async function makeStore() {
  console.error(`making ${STORE}`);
  const load = spawn(RELWEAVE, ["load", "--location", SCRATCH, "--format", "nq"], {
    stdio: ["pipe", "inherit", "inherit"],
  });
  const [[status]] = await Promise.all([once(load, "close"), pipeline(bigStore(FACTS), load.stdin)]);
  if (status !== 0) throw new Error("relweave load failed");
  renameSync(SCRATCH, STORE);
}

/** Prints the seconds of the first time, and the median of all. */
async function measure(
  name: string,
  action: () => Promise<unknown>,
  prepare?: () => Promise<unknown>,
  repeats = REPEATS,
) {
  const times: number[] = [];
  while (times.length < repeats) {
    await prepare?.();
    const started = performance.now();
    await action();
    times.push((performance.now() - started) / 1000);
  }
  const median = [...times].sort((a, b) => a - b)[repeats >> 1];
  console.log(`| ${name} | ${times[0]?.toFixed(2)} | ${median?.toFixed(2)} |`);
}

/** Looks in every frame. Playwright's locators look less and less often, which would add to the times. */
const until = (page: Page, selector: string, words = "") =>
  page.waitForFunction(
    ({ selector, words }) =>
      [...document.querySelectorAll(selector)].some((node) => node.textContent?.includes(words)),
    { selector, words },
  );

async function press(page: Page, key: string, old: string) {
  const before = await page.locator(old).first().elementHandle();
  await page.keyboard.press(key);
  await page.waitForFunction((node) => !node?.isConnected, before);
}

async function measureAll(page: Page, url: string) {
  const open = async (settings: string) => {
    await page.goto(`${url}#/facts?${settings}`, { waitUntil: "commit" });
    await until(page, ".row");
  };
  const explained = async () => {
    await until(page, "mark[title]");
    await until(page, ".caption", "The documents offer");
  };
  const leave = () => page.goto("about:blank");
  // The browser's own start is not the page's time.
  await page.goto(`${url}health`);
  console.log("| what | first, s | median, s |\n| --- | --: | --: |");
  await measure("the list, on a server that has just started", () => open(""), leave, 1);
  await measure("then the first fact's sentences", () => until(page, ".cited"), undefined, 1);
  await measure("then its marks", () => until(page, "mark[title]"), undefined, 1);
  const turn = () => press(page, "n", ".row").then(() => until(page, ".row"));
  await measure("then the next page, while the server plans the documents", turn);
  await measure("then the paths, when it has planned them", explained, undefined, 1);
  await measure("the next page", turn, explained);
  await measure(
    "the next fact, with marks and paths",
    () => press(page, "j", ".source").then(explained),
    explained,
  );
  let rejected = 0;
  await measure(
    "a rejection, until it is on the disk",
    () => page.keyboard.press("r").then(() => until(page, ".pager", `${++rejected} rejected`)),
    explained,
  );
  for (const [name, settings] of Object.entries(LISTS))
    await measure(`opening ${name}`, () => open(settings), leave);
}

mkdirSync(dirname(STORE), { recursive: true });
rmSync(SCRATCH, { recursive: true, force: true });
if (!existsSync(STORE)) await makeStore();
execFileSync(RELWEAVE, ["backup", "--location", STORE, "--destination", SCRATCH]);
const browser = await launch();
const server = await serve(["--location", SCRATCH]);
try {
  const page = await newPage(browser);
  page.setDefaultTimeout(120_000);
  await measureAll(page, server.url);
} finally {
  await Promise.all([browser.close(), server.stop()]);
  rmSync(SCRATCH, { recursive: true });
}
