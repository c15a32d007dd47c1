/** The files that the page shares with the Rust code. `tools/bundle.ts` puts them in this module. */
declare module "shared-files" {
  /** Each file of `queries/`, by its name. */
  export const stored: Record<string, string> & { jobs: string; facts: string };
  export const explainQuery: string;
  /** The IRIs of the properties to show a thing by, the preferred ones first. */
  export const nameProperties: string[];
}
