// Prints the cards of the Health page at an address, as JSON, once there are so many.
import { launch } from "../js/browser.mjs";
import { PATIENCE } from "../js/harness.mjs";

const [url, count] = process.argv.slice(2);
const browser = await launch();
try {
  const page = await browser.newPage();
  await page.goto(`${url}/#/health`);
  await page
    .locator(".problem")
    .nth(count - 1)
    .waitFor({ timeout: PATIENCE });
  const partsOf = (cards) =>
    cards.map((card) => [...card.querySelectorAll("h2, pre, p")].map((part) => part.textContent));
  console.log(JSON.stringify(await page.locator(".problem").evaluateAll(partsOf)));
} finally {
  await browser.close();
}
