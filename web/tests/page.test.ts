// One process for all tests, so that they share a browser.

import "./list";
import "./fact";
import "./document";
import "./verdicts";
import "./candidates";
import "./jobs";
import "./editor";
import "./safety";
