// Reads `rw:jobs`, and starts, cancels and undoes the jobs in it.

import { stored } from "shared-files";
import { select, update } from "../sparql/client";
import {
  iri,
  isIri,
  isIriText,
  literal,
  numberOf,
  rw,
  type Sparql,
  sparql,
  type Term,
  textOf,
  verbatim,
  XSD,
} from "../sparql/terms";
import { learn } from "./names";

export type Job = {
  job: Term;
  /** Such as "Running". */
  status: string;
  follows: boolean;
  stage?: string;
  progress?: number;
  counts?: { facts: number; candidates: number; added: number; withdrawn: number };
  error?: string;
  summary?: string;
};

type JobOptions = {
  name: string;
  minConfidence: string;
  vocabulary: string;
  model: string;
  graphs: string;
  properties: string;
  toGraph: string;
  documents: string;
  pairs: string;
  follow: boolean;
  noRules: boolean;
  complete: boolean;
};

export const isWaiting = ({ status }: Job) => status === "Queued" || status === "Running";
/** A job that is a blank node cannot be named in a request. */
export const isSteerable = ({ job }: Job) => isIri(job);

export async function loadJobs(signal?: AbortSignal): Promise<Job[]> {
  type Optional = "stage" | "progress" | "facts" | "added" | "withdrawn" | "error" | "summary";
  const [rows, followers, proposers] = await Promise.all([
    select<"job" | "status", Optional>(verbatim(stored.jobs), signal),
    select<"job">(sparql`SELECT ?job { GRAPH rw:jobs { ?job rw:follow true } }`, signal),
    select<"job" | "count">(sparql`SELECT * { GRAPH rw:jobs { ?job rw:candidateCount ?count } }`, signal),
  ]);
  await learn(
    rows.map((row) => row.job),
    signal,
  );
  const candidates = new Map(proposers.map(({ job, count }) => [job, numberOf(count)]));
  return rows.map(({ job, status, stage, progress, facts, added, withdrawn, error, summary }) => ({
    job,
    status: textOf(status).replace("urn:relweave:", ""),
    follows: followers.some((row) => row.job === job),
    stage: stage && textOf(stage),
    progress: progress && numberOf(progress),
    counts: facts &&
      added &&
      withdrawn && {
        facts: numberOf(facts),
        candidates: candidates.get(job) ?? 0,
        added: numberOf(added),
        withdrawn: numberOf(withdrawn),
      },
    error: error && textOf(error),
    summary: summary && textOf(summary),
  }));
}

export async function whenEnded(jobs: Term[]): Promise<void> {
  while ((await loadJobs()).some((job) => jobs.includes(job.job) && isWaiting(job))) {
    await new Promise((resume) => setTimeout(resume, 400));
  }
}

export const request = (job: Term, what: "Run" | "Cancel" | "Undo") =>
  update(sparql`INSERT DATA { GRAPH rw:jobs { ${job} rw:request ${rw(what)} } }`);

export async function startJob(options: JobOptions): Promise<void> {
  const job = isIriText(options.name) ? iri(options.name) : rw(`job:${encodeURIComponent(options.name)}`);
  if ((await loadJobs()).some((other) => other.job === job)) {
    throw new Error(`There is a job “${options.name}” already. Run that one again, or choose another name.`);
  }
  const text = (property: Sparql, value: string, datatype?: string) =>
    value !== "" && sparql`; ${property} ${literal(value, datatype)}`;
  const iris = (property: Sparql, values: string) =>
    (values.match(/\S+/g) ?? []).map((value) => sparql`; ${property} ${iri(value)}`);
  await update(sparql`INSERT DATA { GRAPH rw:jobs { ${job} a rw:Job
    ${text(sparql`rw:minConfidence`, options.minConfidence, `${XSD}decimal`)}
    ${text(sparql`rw:vocabulary`, options.vocabulary)} ${text(sparql`rw:model`, options.model)}
    ${text(sparql`rw:documents`, options.documents)} ${text(sparql`rw:pairs`, options.pairs)}
    ${iris(sparql`rw:fromGraph`, options.graphs)} ${iris(sparql`rw:property`, options.properties)}
    ${iris(sparql`rw:toGraph`, options.toGraph)}
    ${options.follow && sparql`; rw:follow true`} ${options.noRules && sparql`; rw:noRules true`}
    ${options.complete && sparql`; rw:complete true`} } }`);
}
