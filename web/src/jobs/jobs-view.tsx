import { useState } from "preact/hooks";
import { useLoad } from "../parts/load";
import { Empty, Loaded } from "../parts/states";
import { isWaiting, type Job, loadJobs } from "../store/jobs";
import { JobCard } from "./job-card";
import { JobForm } from "./job-form";

const POLL_MS = { busy: 500, idle: 3000 };

export function JobsView() {
  const [polls, setPolls] = useState(0);
  const poll = async (signal: AbortSignal) => {
    let jobs: Job[] = [];
    try {
      jobs = await loadJobs(signal);
      return jobs;
    } finally {
      setTimeout(
        () => signal.aborted || setPolls(polls + 1),
        jobs.some(isWaiting) ? POLL_MS.busy : POLL_MS.idle,
      );
    }
  };
  const load = useLoad("", poll, polls);
  const list = (jobs: Job[]) =>
    jobs.length === 0 ? (
      <Empty title="No jobs yet">
        A job reads your documents and writes their facts. Press Start job to read them all.
      </Empty>
    ) : (
      <ul>
        {jobs.map((job) => (
          <JobCard key={job.job} job={job} onChange={load.reload} />
        ))}
      </ul>
    );
  return (
    <div class="sheet">
      <header class="heading">
        <h1>Jobs</h1>
      </header>
      <div class="jobs">
        <div>
          <Loaded load={load} what="the jobs">
            {list}
          </Loaded>
        </div>
        <JobForm onStart={load.reload} />
      </div>
    </div>
  );
}
