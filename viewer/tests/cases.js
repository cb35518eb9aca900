import "./cases/page.js";
import "./cases/timeline.js";
import "./cases/reports.js";
