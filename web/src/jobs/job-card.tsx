import { useState } from "preact/hooks";
import { counted } from "../parts/claim";
import { messageOf } from "../parts/load";
import { complain } from "../parts/notices";
import { href } from "../route";
import { textOf } from "../sparql/terms";
import { isSteerable, isWaiting, type Job, request } from "../store/jobs";
import { nameOf } from "../store/names";

function Requests({ job, onChange }: { job: Job; onChange: () => void }) {
  const [confirming, setConfirming] = useState(false);
  const ask = (what: "Run" | "Cancel" | "Undo") => {
    setConfirming(false);
    request(job.job, what).then(onChange, (error) =>
      complain(`The request was not made. ${messageOf(error)}`),
    );
  };
  const waiting = isWaiting(job);
  return (
    <div class="actions">
      <button type="button" onClick={() => ask(waiting ? "Cancel" : "Run")}>
        {waiting ? "Cancel" : "Run again"}
      </button>
      {job.follows && job.status === "Done" && (
        <button type="button" onClick={() => ask("Cancel")}>
          Stop following
        </button>
      )}
      {!waiting && (
        <button
          type="button"
          class="quiet"
          aria-expanded={confirming}
          onClick={() => setConfirming(!confirming)}
        >
          {confirming ? "Keep its facts" : "Withdraw its facts…"}
        </button>
      )}
      {confirming && (
        <button type="button" class="reject" onClick={() => ask("Undo")}>
          Withdraw them
        </button>
      )}
    </div>
  );
}

export function JobCard({ job, onChange }: { job: Job; onChange: () => void }) {
  const { status, stage, progress, counts, error, summary } = job;
  const name = isSteerable(job) ? nameOf(job.job) : "A job without a name";
  return (
    <li class="card job" aria-label={name}>
      <header>
        <h2 title={textOf(job.job)}>{name}</h2>
        {job.follows && (isWaiting(job) || status === "Done") && <span class="badge">following</span>}
        <span class={`badge ${status.toLowerCase()}`} role="status">
          {status}
        </span>
      </header>
      {status === "Running" && (
        <label class="progress">
          <progress value={progress ?? 0} />
          {stage ?? "starting"}, {Math.round((progress ?? 0) * 100)}%
        </label>
      )}
      {error && <p class="remark bad">{error}</p>}
      {counts && (
        <p>
          {isSteerable(job) ? (
            <a href={href("facts", { job: textOf(job.job), kind: "fact" })}>
              {counted(counts.facts, "fact")}
            </a>
          ) : (
            counted(counts.facts, "fact")
          )}{" "}
          after its last run, which added {counts.added.toLocaleString("en")} and withdrew{" "}
          {counts.withdrawn.toLocaleString("en")}.
        </p>
      )}
      {counts && counts.candidates > 0 && (
        <p>
          <a href={href("facts", { job: isSteerable(job) ? textOf(job.job) : undefined, kind: "candidate" })}>
            {counted(counts.candidates, "candidate")}
          </a>{" "}
          to review.
        </p>
      )}
      {summary && (
        <details open={counts?.facts === 0}>
          <summary>Summary</summary>
          <pre>{summary}</pre>
        </details>
      )}
      {isSteerable(job) && <Requests job={job} onChange={onChange} />}
    </li>
  );
}
