/** The files of `queries/`, which the bundler puts here. */
declare module "stored-queries" {
  const queries: Record<string, string> & { jobs: string; facts: string };
  export default queries;
}
