import assert from "node:assert/strict";
import { test } from "node:test";
import { EX, eventually, fixture, visit } from "./visit";

const SCHOOL = "ex:Ida wdt:P69 ex:Academy";
const CLAIM = "Ida Voss educated at Aurland Academy";
/** The fixture's school becomes a candidate. So does one of the birth's two supports, which leaves that a fact. */
const DOUBT = `DELETE DATA {
    GRAPH rw:facts { ${SCHOOL} }
    GRAPH rw:provenance { ex:schoolSupport rw:supports ex:school . ex:weakBirthSupport rw:supports ex:birth } } ;
  INSERT DATA {
    GRAPH rw:candidates { ${SCHOOL} }
    GRAPH rw:provenance { ex:schoolSupport rw:proposes ex:school . ex:weakBirthSupport rw:proposes ex:birth } }`;

test("candidates are listed among the facts, marked, and filtered", async (t) => {
  const { page, open, update, shows, texts } = await visit(t, { trig: fixture("provenance") });
  await update(DOUBT);
  await open("facts");
  await shows(".row:has(.badge.candidate) .claim", [CLAIM]);
  assert.equal((await texts(".row")).length, 4);
  await page.getByLabel("Standing").selectOption("Candidates");
  await shows(".row .claim", [CLAIM]);
  await page.getByText("It becomes a fact if you accept it.").waitFor();
  await page.locator(".cited", { hasText: "She studied at Aurland Academy." }).waitFor();
  await page.getByLabel("Standing").selectOption("Facts");
  await shows(".row .confidence", ["0.50", "0.90", "0.98"]);
  await open("document", { iri: `${EX}life` });
  await shows(".row:has(.badge.candidate) .claim", [CLAIM]);
});

test("a candidate is accepted, returns when that is undone, and is rejected", async (t) => {
  const { page, open, press, update, select, enrich } = await visit(t, { trig: fixture("painter") });
  const birth = "ex:Ida wdt:P19 ex:Bergen";
  const graphs = () => select(`SELECT ?graph { GRAPH ?graph { ${birth} } }`);
  await enrich();
  await update(`DELETE { GRAPH rw:facts { ${birth} } GRAPH rw:provenance { ?support rw:supports ?statement } }
    INSERT { GRAPH rw:candidates { ${birth} } GRAPH rw:provenance { ?support rw:proposes ?statement } }
    WHERE { GRAPH rw:provenance { ?support rw:supports ?statement . ?statement rdf:predicate wdt:P19 } }`);
  await open("facts", { kind: "candidate", relation: "http://www.wikidata.org/prop/direct/P19" });
  await page.locator(".row .badge.candidate").waitFor();
  await press("a");
  await eventually(graphs, ["urn:relweave:facts"]);
  await page.locator(".row .badge.accepted").waitFor();
  await press("u");
  await eventually(graphs, ["urn:relweave:candidates"]);
  await page.locator(".row .badge.candidate").waitFor();
  await press("r");
  await eventually(graphs, []);
  await eventually(() => select("SELECT ?job { GRAPH rw:review { [] rw:job ?job } }"), [`${EX}all`]);
});
