// One entry, so that one browser and one set of recordings serve all the tests.
import { after, test } from "node:test";
import { browserName, browserObstacle } from "./browser.js";

const obstacle = browserObstacle();
if (obstacle && process.env.AUGER_REQUIRE_ALL) throw new Error(obstacle);
if (obstacle) {
  test(`the page in ${browserName}`, { skip: obstacle });
} else {
  const { finish } = await import("./harness.js");
  after(finish);
  await import("./cases.js");
}
