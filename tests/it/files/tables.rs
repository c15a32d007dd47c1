use super::samples::xlsx;
use crate::program::Folder;

const COLUMNS: [&str; 8] = [
    "--name-column",
    "name",
    "--alias-column",
    "also",
    "--id-column",
    "id",
    "--base",
    "urn:x:",
];

#[test]
fn a_table_gives_the_same_however_it_was_saved() {
    let clean = "id,name,also\n1,Åse Lund,Lund; Å. Lund\n2,Molde,\n";
    let utf16 = |text: &str| {
        Vec::from_iter(
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes),
        )
    };
    let latin = encoding_rs::WINDOWS_1252.encode(clean).0;
    let lines = "{\"id\": 1, \"Name\": \"Åse Lund\", \"also\": [\"Lund\", \"Å. Lund\"], \"more\": {}}\r\n\r\n{\"name\": \"Molde\", \"id\": \"2\", \"also\": null}";
    let files: [(&str, Vec<u8>, &[&str]); _] = [
        ("clean.csv", clean.into(), &[]),
        ("excel.csv", "\u{feff}sep=;\r\nID;Name ;Also;\r\n1;Åse\u{a0}Lund;\"Lund; Å. Lund\";\r\n;;;\r\n2; Molde;;\r\n".into(), &[]),
        ("titled.csv", "Name\n\"Made today\" by us, for you\n\nalso,id,name\n\"Lund\nÅ. Lund\",1,Åse Lund\n\nalso,id,name\n,2,Molde".into(), &[]),
        ("mac.csv", clean.replace('\n', "\r").replace('Å', "A\u{30a}").into(), &[]),
        ("padded.csv", clean.replace("Molde", "Molde\0\0").into(), &[]),
        ("unicode.tsv", utf16(&clean.replace(',', "\t")), &[]),
        ("latin.csv", latin.into(), &["--encoding", "windows-1252"]),
        ("lines.jsonl", lines.into(), &[]),
        ("book.xlsx", xlsx(&[("Cover", "Our names"), ("Names", &format!("Names\n\n{clean}"))]), &[]),
    ];
    for (name, content, options) in files {
        let folder = Folder::new();
        folder.write(name, content);
        folder.load(&[&[name], &COLUMNS[..], options].concat());
        let wanted = [
            "urn:x:1 altLabel Lund",
            "urn:x:1 altLabel Å. Lund",
            "urn:x:1 label Åse Lund",
            "urn:x:2 label Molde",
        ];
        assert_eq!(folder.values(), wanted, "{name}");
    }
}

#[test]
fn an_unclear_table_is_refused_with_its_cause() {
    let folder = Folder::new();
    for (name, content, words) in [
        (
            "a.csv",
            "Report\nkey;Title;Body\n1;a;b",
            &["no column \"text\"", "\"key\", \"Title\", \"Body\""][..],
        ),
        (
            "b.csv",
            "id,text\r\n\r\n1,Ida, a pilot",
            &["line 3", "3 cells"],
        ),
        ("c.csv", "id,text\n1,\"Ida\n2,Karl\n", &["line 2", "quote"]),
        (
            "d.csv",
            "id,text,Text\n1,a,b",
            &["2 columns called \"text\""],
        ),
        ("e.csv", "id,text\n1,a\n1,b", &["line 3", "earlier row"]),
        (
            "f.jsonl",
            "{\"id\": 1, \"text\": \"a\"}\n{\"id\"",
            &["line 2", "--lenient"],
        ),
        (
            "g.jsonl",
            "{\"id\": 1, \"body\": \"a\"}",
            &["no column \"text\"", "\"body\""],
        ),
        ("h.csv", "", &["empty"]),
    ] {
        folder.write(name, content);
        folder.refuses(&[name, "--text-column", "text", "--id-column", "id"], words);
    }
    folder.refuses(&["a.csv"], &["\"Title\"", "--text-column or --name-column"]);
    let log = folder.load(&[
        "f.jsonl",
        "--text-column",
        "text",
        "--id-column",
        "id",
        "--lenient",
    ]);
    assert!(log.contains("skipped 1 bad line"), "{log}");
    assert_eq!(folder.values(), ["f.jsonl#1 text a"]);
}

#[test]
fn one_load_takes_tables_of_documents_and_of_names() {
    let folder = Folder::new();
    folder.put("in/names.csv", "name\nVoss, Ida\n");
    folder.put("in/news.tsv", "day\ttext\n1\t\"Go\", she said\n2\t\n");
    let log = folder.load(&["in", "--text-column", "text", "--name-column", "name"]);
    assert!(
        log.contains("skipped 1 row") && log.contains("line 3 of in/news.tsv"),
        "{log}"
    );
    let misspelled = folder.load(&["in", "--text-column", "text", "--name-column", "nmae"]);
    assert!(misspelled.contains("no table was read by the column \"nmae\""));
    let values = folder.values();
    assert!(values[0].starts_with("in/news.tsv#") && values[0].ends_with(" text \"Go\", she said"));
    assert_eq!(
        values[1..],
        ["urn:relweave-name:Voss%2C%20Ida label Voss, Ida"]
    );
}

#[test]
fn two_sheets_that_number_their_rows_alike_stay_apart() {
    let folder = Folder::new();
    folder.write(
        "b.xlsx",
        xlsx(&[("People", "id,name\n1,Ida"), ("Ports", "id,name\n1,Molde")]),
    );
    folder.load(&["b.xlsx", "--name-column", "name", "--id-column", "id"]);
    assert_eq!(
        folder.values(),
        ["b.xlsx#People/1 label Ida", "b.xlsx#Ports/1 label Molde"]
    );
}

#[test]
fn a_table_that_is_loaded_again_replaces_only_what_it_gave() {
    let folder = Folder::loaded("<urn:a> <http://www.w3.org/2000/01/rdf-schema#label> 'Own' .");
    let load = |file, rows: &str, column| {
        folder.write(file, format!("id,name,port\n{rows}"));
        folder.load(&[file, "--id-column", "id", "--name-column", column]);
    };
    load(
        "one.csv",
        "urn:a,Own\nurn:b,Shared\nurn:c,Typo\nurn:d,Dropped",
        "name",
    );
    load("two.csv", "urn:b,Shared", "name");
    load("one.csv", "urn:e,,Molde", "port");
    load("one.csv", "urn:c,Right", "name");
    assert_eq!(
        folder.values(),
        [
            "urn:a label Own",
            "urn:b label Shared",
            "urn:c label Right",
            "urn:e label Molde"
        ]
    );
    load("two.csv", "", "name");
    assert!(folder.dump().iter().all(|quad| !quad.contains("urn:b")));
}
