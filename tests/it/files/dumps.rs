use crate::library::prefixed;
use crate::program::Folder;
use std::io::Read;

/// `<urn:a> <urn:b> "xz" .`, as xz packs it.
const XZ: &str = "fd377a585a000004e6d6b4460200210116000000742fe5a30100163c75726e3a613e203c75726e3a623e2022787a22202e0a00002faff4acc0988d7a00012f17810849b11fb6f37d010000000004595a";

#[test]
fn a_packed_file_is_read_to_the_end_of_its_last_stream() {
    let line = |value: &str| format!("<urn:a> <urn:b> \"{value}\" .\n");
    let bzip2 = |value| {
        let (line, mut packed) = (line(value), Vec::new());
        let mut packer = bzip2::read::BzEncoder::new(line.as_bytes(), bzip2::Compression::fast());
        packer.read_to_end(&mut packed).unwrap();
        packed
    };
    let zstd = |value| zstd::encode_all(line(value).as_bytes(), 1).unwrap();
    let folder = Folder::new();
    let files = [
        ("a.nt.bz2", ["b1", "b2"].map(bzip2).concat()),
        ("a.TTL.ZST", ["z1", "z2"].map(zstd).concat()),
        ("a.nq.xz", hex::decode(XZ).unwrap()),
    ];
    for (name, packed) in files {
        folder.write(name, &packed[..packed.len() - 9]);
        folder.refuses(&[name], &[name]);
        folder.write(name, packed);
        folder.load(&[name]);
    }
    assert_eq!(
        folder.values(),
        ["b1", "b2", "xz", "z1", "z2"].map(|value| format!("urn:a b {value}"))
    );
}

#[test]
fn lenient_skips_the_bad_lines_and_no_good_one() {
    let folder = Folder::new();
    let lines = "<urn:a> <urn:b> \"1\" .\n<urn:a b> <urn:b> \"x\" .\n<urn:a> <urn:b> \"open .\n<urn:a> <urn:b> \"2\" .\n\
        <urn:a> <urn:b> \"no dot\"\n_:n <urn:b> _:n .\n_:n <urn:c> _:n .\n";
    folder.write("dump.nt", lines);
    folder.write(
        "dump.ttl",
        "<urn:a> <urn:b> <urn:x y>, 'x'@toolongforatag, '3' .",
    );
    for (file, count) in [
        ("dump.nt", "3 bad lines of dump.nt, such as line 2"),
        ("dump.ttl", "2 bad statements"),
    ] {
        folder.refuses(&[file], &[file, "--lenient"]);
        let log = folder.load(&[file, "--lenient"]);
        assert!(log.contains(count), "{log}");
    }
    assert_eq!(folder.values(), ["urn:a b 1", "urn:a b 2", "urn:a b 3"]);
    assert!(
        folder
            .ok(&[
                "query",
                "-l",
                "db",
                "-q",
                "ASK { ?n <urn:b> ?n ; <urn:c> ?n }"
            ])
            .contains("true")
    );
}

#[test]
fn two_contexts_are_built_in_and_no_other_is_opened() {
    let folder = Folder::new();
    folder.write("page.jsonld", r#"{"@context": "https://schema.org", "@id": "urn:note", "@type": "Article", "text": "Ida"}"#);
    folder.write(
        "note.jsonld",
        r#"{"@context": "http://www.w3.org/ns/anno.jsonld", "type": "Annotation", "motivation": "identifying", "body": "urn:Ida",
            "target": {"source": "urn:note", "selector": {"type": "TextPositionSelector", "start": 0, "end": 3}}}"#,
    );
    folder.load(&["page.jsonld", "note.jsonld"]);
    let query = prefixed(
        "ASK { <urn:note> a <http://schema.org/Article> ; <http://schema.org/text> 'Ida' .
           [] a oa:Annotation ; oa:motivatedBy oa:identifying ; oa:hasBody <urn:Ida> ;
              oa:hasTarget [ oa:hasSource <urn:note> ; oa:hasSelector [ oa:end ?end ] ] FILTER(?end = 3) }",
    );
    assert!(
        folder
            .ok(&["query", "-l", "db", "-q", &query])
            .contains("true")
    );

    folder.write("terms.jsonld", r#"{"@context": {"name": "urn:name"}}"#);
    folder.write(
        "own.jsonld",
        r#"{"@context": "terms.jsonld", "name": "Ida"}"#,
    );
    folder.refuses(
        &["own.jsonld"],
        &["does not fetch", "terms.jsonld", "in place of its address"],
    );
}
