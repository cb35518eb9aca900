// One entry, so that one browser and one set of recordings serve all the tests.
import { after } from "node:test";
import "./cases/page.js";
import "./cases/timeline.js";
import "./cases/reports.js";
import { finish } from "./harness.js";

after(finish);
