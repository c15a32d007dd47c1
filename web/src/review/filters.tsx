// The controls above the list.

import { useRef, useState } from "preact/hooks";
import { distinct } from "../collections";
import { useObserved } from "../observable";
import { leaveField } from "../parts/keys";
import { useLoad } from "../parts/load";
import { narrow } from "../parts/narrow";
import { SearchBox } from "../parts/search-box";
import { amend, type Params } from "../route";
import { iri, isIriText, type Term, textOf } from "../sparql/terms";
import { findDocuments } from "../store/documents";
import { loadJobs } from "../store/jobs";
import { usedRelations } from "../store/list";
import { nameOf, relationName } from "../store/names";
import { FILTERS, FROM_THE_START } from "./settings";

type Field = { params: Params; name: string; label: string; disabled?: boolean };
/** `listed` are the relations on the page, which may be ones that no model knows. */
type Props = { params: Params; listed: Term[] };
/** The value in the URL, and the words for it. */
type Option = [string, string];

const KINDS = Object.entries({ "": "Both", fact: "Facts", candidate: "Candidates" });
const NOVELTIES = Object.entries({ "": "Both", new: "New", known: "Known" });
const VERDICTS = Object.entries({
  "": "Undecided",
  accepted: "Accepted",
  rejected: "Rejected",
  standing: "Not rejected",
});
const ORDERS = Object.entries({ "": "Least certain", surest: "Most certain" });

const set = (name: string, value: string, how?: "replace") =>
  amend({ ...FROM_THE_START, [name]: value }, how);
export const clearFilters = () =>
  amend({ ...FROM_THE_START, ...Object.fromEntries(FILTERS.map((name) => [name, undefined])) });
const termOf = (text = "") => (isIriText(text) ? iri(text) : undefined);
const shown = (text: string) => (isIriText(text) ? nameOf(iri(text)) : (text.match(/^"(.*)"/s)?.[1] ?? text));

function Choice({ params, name, label, disabled, options }: Field & { options: Option[] }) {
  const byPointer = useRef(false);
  const choose = (select: HTMLSelectElement) => {
    set(name, select.value);
    // The control gives up the focus. Otherwise the next `a` would choose an option, and not accept a
    // fact.
    if (byPointer.current) leaveField(select);
  };
  return (
    <label class={params[name] ? "field set" : "field"}>
      <span>{label}</span>
      <select
        value={params[name] ?? ""}
        disabled={disabled}
        onPointerDown={() => {
          byPointer.current = true;
        }}
        onKeyDown={() => {
          byPointer.current = false;
        }}
        onChange={(event) => choose(event.currentTarget)}
      >
        {options.map(([value, words]) => (
          <option key={value} value={value}>
            {words}
          </option>
        ))}
      </select>
    </label>
  );
}

function termOptions(terms: (Term | undefined)[], name: (term: Term) => string): Option[] {
  const options = distinct(terms).map((term): Option => [textOf(term), name(term)]);
  const spelled = ([value, words]: Option): Option =>
    options.some((other) => other[0] !== value && other[1] === words)
      ? [value, `${words} (${value})`]
      : [value, words];
  return [["", "Any"], ...options.sort((a, b) => a[1].localeCompare(b[1])).map(spelled)];
}

function Bound({ params, name, label, disabled }: Field) {
  const [draft, setDraft] = useState<string>();
  return (
    <input
      type="number"
      min="0"
      max="1"
      step="0.05"
      aria-label={label}
      placeholder={name === "min" ? "0" : "1"}
      disabled={disabled}
      value={draft ?? params[name] ?? ""}
      onInput={(event) => setDraft(event.currentTarget.value)}
      onChange={(event) => {
        setDraft(undefined);
        set(name, event.currentTarget.value);
      }}
    />
  );
}

function Chip({ params, name, label }: Field) {
  const value = shown(params[name] ?? "");
  return (
    <div class="field set">
      <span>{label}</span>
      <button
        type="button"
        class="chip"
        aria-label={`Remove the filter ${value}`}
        onClick={() => set(name, "")}
      >
        <bdi>{value}</bdi> ✕
      </button>
    </div>
  );
}

/** Suggests documents by their name or text, and takes an IRI. */
function DocumentPicker({ disabled }: { disabled: boolean }) {
  const [typed, setTyped] = useState<string>();
  const found =
    useLoad(
      "",
      async (signal) => {
        if (typed === undefined) return [];
        await new Promise((resume) => setTimeout(resume, 200));
        return findDocuments(typed, 0, signal);
      },
      typed,
    ).value ?? [];
  const take = (text: string) => {
    const chosen =
      termOf(text) ??
      (text === "" ? undefined : found.find(({ document }) => nameOf(document) === text)?.document);
    if (chosen) set("document", textOf(chosen));
  };
  return (
    <label class="field">
      <span>Document</span>
      <input
        list="documents"
        placeholder="Any"
        disabled={disabled}
        onFocus={(event) => setTyped(event.currentTarget.value)}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onChange={(event) => take(event.currentTarget.value.trim())}
      />
      <datalist id="documents">
        {found.map(({ document, opening }) => (
          <option
            key={document}
            value={textOf(document)}
            label={`${nameOf(document)}: ${opening.slice(0, 80)}`}
          />
        ))}
      </datalist>
    </label>
  );
}

function Fields({ params, listed }: Props) {
  const relations = useLoad("", usedRelations).value ?? [];
  const jobs =
    useLoad("", loadJobs)
      .value?.map(({ job }) => job)
      .filter((job) => termOf(textOf(job))) ?? [];
  // A rejected fact has no provenance left to filter by.
  const disabled = params.verdict === "rejected";
  return (
    <>
      {params.entity && <Chip params={params} name="entity" label="Entity" />}
      <Choice
        params={params}
        name="relation"
        label="Relation"
        options={termOptions([...relations, ...listed, termOf(params.relation)], relationName)}
      />
      <div class={params.min || params.max ? "field set" : "field"}>
        <span>Confidence</span>
        <div class="range">
          <Bound params={params} name="min" label="Least confidence" disabled={disabled} />–
          <Bound params={params} name="max" label="Most confidence" disabled={disabled} />
        </div>
      </div>
      {params.document ? (
        <Chip params={params} name="document" label="Document" />
      ) : (
        <DocumentPicker disabled={disabled} />
      )}
      <Choice
        params={params}
        name="job"
        label="Job"
        disabled={disabled}
        options={termOptions([...jobs, termOf(params.job)], nameOf)}
      />
      <Choice params={params} name="kind" label="Standing" disabled={disabled} options={KINDS} />
      <Choice params={params} name="novelty" label="New or known" disabled={disabled} options={NOVELTIES} />
      <Choice params={params} name="verdict" label="Verdict" options={VERDICTS} />
      <Choice params={params} name="order" label="Order" disabled={disabled} options={ORDERS} />
    </>
  );
}

export function Filters({ params, listed }: Props) {
  const [unfolded, setUnfolded] = useState(false);
  const foldable = useObserved(narrow);
  const active = FILTERS.filter((name) => params[name]).length;
  return (
    <search class="filters" onKeyDown={(event) => event.key === "Escape" && leaveField(event.currentTarget)}>
      <SearchBox
        label="Search names"
        value={params.search}
        onSearch={(text) => set("search", text, "replace")}
      />
      {foldable && (
        <button type="button" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
          Filters{active > 0 && ` (${active})`}
        </button>
      )}
      <div class="fields" hidden={foldable && !unfolded}>
        <Fields params={params} listed={listed} />
        {active > 0 && (
          <button type="button" class="quiet" onClick={clearFilters}>
            Reset
          </button>
        )}
      </div>
    </search>
  );
}
