// Starts relweave and a headless Chromium, for the tests and the benchmark.
//
// RELWEAVE and CHROMIUM name the programs, where they are not on the PATH.
// With FRESH_PAGE set, the browser gets `web/dist` in place of the page that is built in.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";

export const RELWEAVE = process.env.RELWEAVE ?? "relweave";

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

export type Server = { url: string; stop(): Promise<void> };

export async function serve(options: string[] = [], token?: string): Promise<Server> {
  const address = `127.0.0.1:${await freePort()}`;
  const child = spawn(RELWEAVE, ["serve", "--bind", address, ...options], {
    env: { ...process.env, RELWEAVE_TOKEN: token },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const closed = new Promise((resolve) => child.on("close", resolve));
  let log = "";
  await new Promise<void>((resolve, reject) => {
    child.on("error", reject);
    child.stderr.on("data", (chunk) => {
      log += chunk;
      if (log.includes("listening")) resolve();
    });
    closed.then(() => reject(new Error(`relweave serve ended: ${log}`)));
  });
  return {
    url: `http://${address}/`,
    async stop() {
      child.kill("SIGKILL");
      await closed;
    },
  };
}

export function launch(): Promise<Browser> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("Chromium is not on the PATH; install it, or set CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

export async function newPage(browser: Browser, options: BrowserContextOptions = {}): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
  if (process.env.FRESH_PAGE) {
    await page.route(/\/(|\w+\.(js|css|svg))$/, async (route) => {
      const name = route.request().url().split("/").at(-1) || "index.html";
      const response = await route.fetch().catch(() => undefined);
      if (!response) return route.abort().catch(() => undefined);
      const body = readFileSync(new URL(`../dist/${name}`, import.meta.url));
      await route.fulfill({
        response,
        body,
        headers: { ...response.headers(), "content-length": `${body.length}` },
      });
    });
  }
  return page;
}
