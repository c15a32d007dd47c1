import { useLoad } from "../parts/load";
import { SearchBox } from "../parts/search-box";
import { Empty, Loaded } from "../parts/states";
import { amend, documentHref, type Params } from "../route";
import { DOCUMENTS_A_PAGE, findDocuments } from "../store/documents";
import { nameOf } from "../store/names";

export function DocumentsView({ params }: { params: Params }) {
  const search = params.search?.trim() ?? "";
  const page = /^[1-9]\d{0,6}$/.test(params.page ?? "") ? Number(params.page) : 1;
  const load = useLoad(`${page} ${search}`, (signal) =>
    findDocuments(search, (page - 1) * DOCUMENTS_A_PAGE, signal),
  );
  const more = (load.value?.length ?? 0) > DOCUMENTS_A_PAGE;
  const none = search ? (
    <Empty title="No document matches">Try fewer words.</Empty>
  ) : (
    <Empty title="No documents">
      Add texts under <code>schema:text</code> with <code>relweave load</code>, or send them to{" "}
      <code>/store</code>.
    </Empty>
  );
  return (
    <div class="sheet">
      <header class="heading">
        <h1>Documents</h1>
        <SearchBox
          label="Search titles and texts"
          value={params.search}
          onSearch={(search) => amend({ search, page: undefined }, "replace")}
        />
      </header>
      <Loaded load={load} what="the documents">
        {(found) =>
          found.length === 0 ? (
            none
          ) : (
            <ul class="documents">
              {found.slice(0, DOCUMENTS_A_PAGE).map(({ document, opening }) => (
                <li key={document + opening}>
                  <a href={documentHref(document)}>
                    <strong>{nameOf(document)}</strong>
                    <span>{opening}</span>
                  </a>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      {(more || page > 1) && (
        <footer class="pager">
          <span>Page {page}</span>
          <button type="button" disabled={page === 1} onClick={() => amend({ page: `${page - 1}` })}>
            Previous
          </button>
          <button type="button" disabled={!more} onClick={() => amend({ page: `${page + 1}` })}>
            Next
          </button>
        </footer>
      )}
    </div>
  );
}
