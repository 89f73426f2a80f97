// Headless Chromium, driven by a test: one JSON request a line in, one JSON answer a line out.
// Each request is a method of Playwright's page and its arguments. Dialogs are accepted.
const { createInterface } = require("node:readline");
const { chromium } = require("playwright-core");

async function main() {
  const args = ["--disable-quic", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  const browser = await chromium.launch({ executablePath: process.argv[2], args });
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 } });
  page.setDefaultTimeout(120_000);
  const dialogs = [];
  const errors = [];
  page.on("dialog", (dialog) => dialogs.push(dialog.message()) && dialog.accept());
  page.on("pageerror", (error) => errors.push(error.message));
  for await (const line of createInterface({ input: process.stdin })) {
    const request = JSON.parse(line);
    try {
      const result = await page[request.method](...request.arguments);
      console.log(JSON.stringify({ result: typeof result === "object" ? null : result, dialogs, errors }));
    } catch (error) {
      console.log(JSON.stringify({ error: String(error) }));
    }
  }
  await browser.close();
}

main();
