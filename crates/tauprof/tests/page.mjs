// The HTML page in headless Chromium. TAUPROF and CHROMIUM name the programs. One browser serves all.

import "./page/parts.mjs";
import "./page/address.mjs";
import "./page/calls.mjs";
import "./page/ranks.mjs";
import "./page/tables.mjs";
import "./page/trace.mjs";
import "./page/scaling.mjs";
import "./page/looks.mjs";
