import { useState } from "preact/hooks";
import { messageOf } from "../parts/load";
import { Failure } from "../parts/states";
import { startJob } from "../store/jobs";

const nameByTime = () => new Date().toLocaleString("sv");

export function JobForm({ onStart }: { onStart: () => void }) {
  const [error, setError] = useState<string>();
  const [busy, setBusy] = useState(false);
  const submit = async (form: HTMLFormElement) => {
    const data = new FormData(form);
    const text = (name: string) => String(data.get(name) ?? "").trim();
    setBusy(true);
    setError(undefined);
    try {
      await startJob({
        name: text("name") || nameByTime(),
        minConfidence: text("minConfidence") && Number(text("minConfidence")).toFixed(3),
        vocabulary: text("vocabulary"),
        model: text("model"),
        graphs: text("graphs"),
        properties: text("properties"),
        toGraph: text("toGraph"),
        documents: text("documents"),
        pairs: text("pairs"),
        follow: data.has("follow"),
        noRules: text("rules") === "off",
        complete: text("rules") === "complete",
      });
      form.reset();
      onStart();
    } catch (error) {
      setError(messageOf(error));
    } finally {
      setBusy(false);
    }
  };
  return (
    <form
      class="card job-form"
      aria-label="New job"
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy) submit(event.currentTarget);
      }}
    >
      <h2>New job</h2>
      <label class="field">
        <span>Name or IRI</span>
        <input name="name" placeholder="The date and time" />
      </label>
      <label class="field">
        <span>Least confidence</span>
        <input
          name="minConfidence"
          type="number"
          min="0"
          max="1"
          step="0.001"
          placeholder="The model's threshold"
        />
      </label>
      <label class="field">
        <span>Vocabulary</span>
        <select name="vocabulary">
          <option value="">Wikidata</option>
          <option value="schema">schema.org</option>
          <option value="dbpedia">DBpedia</option>
        </select>
      </label>
      <label class="field">
        <span>Rules</span>
        <select name="rules">
          <option value="">On top of sentences</option>
          <option value="complete">Also from your triples alone</option>
          <option value="off">None</option>
        </select>
      </label>
      <label class="check">
        <input name="follow" type="checkbox" /> Keep up with every write
      </label>
      <details>
        <summary>Choose what to read</summary>
        <label class="field">
          <span>Documents: a SELECT of ?document</span>
          <textarea name="documents" rows={3} spellcheck={false} placeholder="All documents" />
        </label>
        <label class="field">
          <span>Pairs: a SELECT of ?head and ?tail</span>
          <textarea name="pairs" rows={3} spellcheck={false} placeholder="relweave chooses" />
        </label>
        <label class="field">
          <span>Named graphs: IRIs, with spaces between</span>
          <input name="graphs" placeholder="All graphs" />
        </label>
        <label class="field">
          <span>Model: its folder's name</span>
          <input name="model" placeholder="The server's first" />
        </label>
      </details>
      <details>
        <summary>Choose what to write</summary>
        <label class="field">
          <span>Properties: whole IRIs, with spaces between</span>
          <input name="properties" placeholder="All that the model has" />
        </label>
        <label class="field">
          <span>Graph for the facts: a new IRI</span>
          <input name="toGraph" placeholder="rw:facts" />
        </label>
      </details>
      {error && <Failure title="The job was not started" message={error} />}
      <button type="submit" class="primary">
        Start job
      </button>
    </form>
  );
}
