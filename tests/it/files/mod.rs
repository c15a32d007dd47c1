//! The files that `load` takes: documents, tables, dumps and folders.

mod documents;
mod dumps;
mod folders;
mod samples;
mod tables;

use crate::program::Folder;

impl Folder {
    /// Loads into `db`, and returns what the command reported.
    #[track_caller]
    fn load(&self, arguments: &[&str]) -> String {
        let arguments = [&["load", "-l", "db", "-f"], arguments].concat();
        let output = self.command(&arguments).output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{log}");
        log
    }

    #[track_caller]
    fn refuses(&self, arguments: &[&str], words: &[&str]) {
        let arguments = [&["load", "-l", "db", "-f"], arguments].concat();
        crate::program::refuses(&mut self.command(&arguments), words);
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    /// Makes the file's folders too.
    fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        self.write(name, content);
    }

    /// The literals of `db` as `subject property value`, in order, with files' URLs relative to this folder.
    fn values(&self) -> Vec<String> {
        let root = format!("file://{}", self.path("").display());
        let dump = self.dump().join("\n");
        let quads = oxigraph::io::RdfParser::from_format(oxigraph::io::RdfFormat::NQuads);
        let values = quads.for_slice(&dump).filter_map(|quad| {
            let quad = quad.unwrap();
            let value = oxigraph::model::Literal::try_from(quad.object).ok()?;
            let subject = quad.subject.to_string().replace(&root, "");
            let property = quad.predicate.as_str().rsplit(['/', '#', ':']).next()?;
            Some(format!(
                "{} {property} {}",
                subject.trim_matches(['<', '>']),
                value.value()
            ))
        });
        let mut values: Vec<String> = values.collect();
        values.sort();
        values
    }
}
