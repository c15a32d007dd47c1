import { Address, counted } from "../parts/claim";
import { messageOf } from "../parts/load";
import { complain } from "../parts/notices";
import { factHref } from "../route";
import { isIri, isLiteral, languageOf, type Term, textOf } from "../sparql/terms";
import { download, type Outcome, type Table } from "./run";

function Cell({ term }: { term?: Term }) {
  if (!term || !isLiteral(term)) return <td>{term && <Address term={term} />}</td>;
  return (
    <td title={term.match(/"\^\^<([^>]*)>$/)?.[1]}>
      {textOf(term)} {languageOf(term) && <small>@{languageOf(term)}</small>}
    </td>
  );
}

/** A row with `?s`, `?p` and `?o` links to that fact. */
function Rows({ table: { columns, rows } }: { table: Table }) {
  const places = ["s", "p", "o"].map((name) => columns.indexOf(name));
  const hasFacts = !places.includes(-1);
  const why = (row: Table["rows"][number]) => {
    const [s, p, o] = places.map((place) => row[place]);
    return <td>{s && p && o && isIri(s) && <a href={factHref({ s, p, o })}>Why</a>}</td>;
  };
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {hasFacts && <td />}
            {columns.map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>
              {hasFacts && why(row)}
              {columns.map((name, column) => (
                <Cell key={name} term={row[column]} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Results({ outcome: { text, result, seconds } }: { outcome: Outcome }) {
  const table = typeof result === "string" ? undefined : result;
  const save = (table: Table) =>
    download(text, table.format).catch((error) => complain(`Could not download. ${messageOf(error)}`));
  return (
    <section aria-label="Result">
      <header>
        <p role="status">
          <strong>
            {table ? `${table.more ? "The first " : ""}${counted(table.rows.length, "row")}` : result}
          </strong>{" "}
          <span class="caption">{seconds.toFixed(2)} s</span>
        </p>
        {table?.rows[0] && (
          <button type="button" class="quiet" onClick={() => save(table)}>
            Download all as {table.format === "csv" ? "CSV" : "N-Triples"}
          </button>
        )}
      </header>
      {table?.rows[0] && <Rows table={table} />}
      {table?.rows.length === 0 && (
        <p class="caption">
          Extracted facts are in <code>GRAPH rw:facts</code> or their job's own graph, and not in the default
          graph.
        </p>
      )}
    </section>
  );
}
