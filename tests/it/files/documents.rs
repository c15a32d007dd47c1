use super::samples::{PICTURE, docx, encrypted_pdf, line, pdf, pdf_of_streams};
use crate::library::{BIRTH, Graph, NAMES, prefixed};
use crate::program::Folder;
use std::io::Write;

/// The text that a file is loaded as, with ¶ for the mark of a page.
fn text(name: &str, content: impl AsRef<[u8]>) -> String {
    let folder = Folder::new();
    folder.write(name, content);
    folder.load(&[name]);
    let value = folder.values().concat().replace('\u{2063}', "¶");
    value.strip_prefix(&format!("{name} text ")).unwrap().into()
}

fn lines(lines: &[(u32, u32, &str)]) -> String {
    lines
        .iter()
        .map(|&(left, top, text)| line(left, top, text))
        .collect()
}

#[test]
fn a_pdf_keeps_its_structure_and_loses_its_running_heads() {
    let frame = |number: u32| {
        line(20, 30, &format!("Harbour report, part {number}"))
            + &line(140, 780, &format!("- {number} -"))
    };
    let first = lines(&[
        (20, 100, "Pilots"),
        (20, 112, "The harbour board, which meets in Trond-"),
        (20, 124, "heim each spring, hired the Norway-"),
        (20, 136, "based pilot Ida Voss and her partner,"),
        (20, 148, "Karl Berg."),
        (20, 160, "They steer these:"),
        (20, 172, "\\225"),
        (38, 172, "ferries that cross to the islands in"),
        (38, 184, "winter"),
        (20, 196, "\\225"),
        (38, 196, "tankers"),
        (20, 220, "Port"),
        (120, 220, "Pilot"),
        (220, 220, "Since"),
        (20, 232, "Mo i"),
        (20, 244, "Rana"),
        (120, 232, "Ida Voss"),
        (220, 232, "1990"),
        (20, 256, "Molde"),
        (120, 256, "Karl Berg"),
        (220, 256, "1994"),
        (20, 268, "A line under the table, as wide as it is."),
        (20, 700, "Both of them learned the trade on a light-"),
    ]);
    let last = line(20, 100, "ship.");
    assert_eq!(
        text(
            "report.pdf",
            pdf(&[frame(1) + &first, frame(2), last + &frame(3)])
        ),
        "¶Pilots\n\nThe harbour board, which meets in Trondheim each spring, hired the Norway-based pilot Ida Voss \
         and her partner, Karl Berg.\n\nThey steer these:\n- ferries that cross to the islands in winter\n- tankers\n\n\
         Port | Pilot | Since\nMo i Rana | Ida Voss | 1990\nMolde | Karl Berg | 1994\n\n\
         A line under the table, as wide as it is.\n\nBoth of them learned the trade on a light¶¶ship."
    );
}

#[test]
fn columns_and_turned_pages_are_read_in_order() {
    let left = String::from_iter((0..12).map(|row| line(20, 200 + 12 * row, "and so on and on")));
    let columns = left + &line(160, 200, "to the end.");
    let turned = format!("q 0 1 -1 0 800 0 cm {} Q", line(20, 200, "Sideways."));
    assert_eq!(
        text("paper.pdf", pdf(&[columns, turned])),
        format!(
            "¶{}to the end.\n\n¶Sideways.",
            "and so on and on ".repeat(12)
        )
    );
}

#[test]
fn a_justified_line_is_no_table_and_marked_text_is_obeyed() {
    let justified = format!("q 12 Tw {} Q", line(20, 200, "They sailed far and wide to"));
    let replaced = format!(
        "/Span<</ActualText<FEFF00C5006C>>>BDC {} EMC\n",
        line(20, 212, "??")
    );
    let head = format!(
        "/Artifact<</Type/Pagination>>BDC {} EMC\n",
        line(20, 30, "Draft")
    );
    let page = [justified, replaced, line(32, 212, "esund."), head].concat();
    assert_eq!(
        text("trip.pdf", pdf(&[page])),
        "¶They sailed far and wide to Ålesund."
    );
}

#[test]
fn evidence_from_a_pdf_says_its_page() {
    let folder = Folder::loaded(&prefixed(NAMES));
    let pages = [
        line(20, 200, "A short life."),
        PICTURE.into(),
        line(20, 200, "Ida Voss was born in Bergen."),
    ];
    folder.write("life.pdf", pdf(&pages));
    assert!(
        folder
            .load(&["life.pdf"])
            .contains("no text, such as page 2")
    );
    folder.ok(&["enrich", "-l", "db"]);
    assert!(
        folder
            .ok(&["explain", "-l", "db"])
            .contains("life.pdf> page 3, ")
    );
    let rows = folder.ok(&[
        "query",
        "-l",
        "db",
        "--stored",
        "quotes",
        "--results-format",
        "csv",
    ]);
    let is_birth = |row: &str| {
        row.contains(",Ida Voss,Bergen,") && row.contains(",Ida Voss was born in Bergen.,")
    };
    assert!(
        rows.lines()
            .any(|row| is_birth(row) && row.ends_with("life.pdf,3")),
        "{rows}"
    );
}

#[test]
fn a_word_file_is_read_with_its_changes_accepted() {
    let body = r#"<p><pPr><pStyle w:val="Verzeichnis1"/></pPr><r><t>Pilots 1</t></r></p>
        <p><r><t>Pilots</t></r></p><p/>
        <p><r><t>Ida V</t></r><r><txbxContent><p><r><t>Aside</t></r></p></txbxContent></r><ins><r><t>oss</t></r></ins>
           <r><rPr><vertAlign w:val="superscript"/></rPr><t>1</t></r><moveFrom><r><t> rows</t></r></moveFrom>
           <r><rPr><vanish/></rPr><t> never</t></r><r><instrText>PAGE</instrText><tab/><t>steers:</t></r></p>
        <p><pPr><pStyle w:val="Punkt"/></pPr><r><t>ferries</t></r></p>
        <p><pPr><numPr><numId w:val="2"/></numPr></pPr><hyperlink><r><t>tankers</t></r></hyperlink></p>
        <tbl><tr><tc><p><r><t>Port</t></r></p></tc><tc><p><r><t>Since</t></r></p></tc></tr>
             <tr><tc><p><r><t>Molde</t></r></p></tc><tc><p><r><t>1994</t></r></p></tc></tr></tbl>"#;
    assert_eq!(
        text("pilots.docx", docx("", body)),
        "Pilots\n\nIda Voss¹ steers:\n\nAside\n- ferries\n- tankers\n\nPort | Since\nMolde | 1994\n\nA note."
    );
}

#[test]
fn a_page_is_read_in_the_encoding_that_it_declares() {
    let page = b"<meta http-equiv=Content-Type content='text/html; charset=iso-8859-1'><nav>Home</nav><p>Troms\xf8";
    assert_eq!(text("page.HTM", page), "Tromsø");
}

#[test]
fn html_in_a_literal_is_read_as_its_words_and_quoted_as_it_stands() {
    let html =
        "<p>😀 A life.</p><p>Ida <b>V&#111;ss</b> was born in <a href='/Oslo'>Ber&shy;gen</a>.</p>";
    let annotated = "[] oa:hasBody ex:Ida ; oa:hasTarget [ oa:hasSource ex:note ; oa:hasSelector [ oa:start 19 ; oa:end 35 ] ] .
        [] oa:hasBody ex:Bergen ; oa:hasTarget [ oa:hasSource ex:note ; oa:hasSelector [ oa:exact 'Ber&shy;gen' ] ] .";
    for mentions in [NAMES, annotated] {
        let graph = Graph::enriched(&format!("{mentions} ex:note schema:text {html:?} ."));
        let exact = graph.rows(
            "SELECT (SUBSTR(?text, ?start + 1, ?end - ?start) = ?quote && STRSTARTS(?quote, 'Ida <b>') && STRENDS(?quote, '</a>.') AS ?same) {
             ex:note schema:text ?text .
             GRAPH rw:provenance { [] oa:hasSelector [ oa:start ?start ; oa:end ?end ], [ oa:exact ?quote ] } }",
        );
        assert!(graph.has(BIRTH) && exact.contains("true"), "{exact:?}");
    }
}

fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::best());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

/// A zlib stream of this many mebibytes of zeros, without its end.
fn zeros(mebibytes: usize) -> Vec<u8> {
    let mut packer = flate2::Compress::new(flate2::Compression::best(), false);
    let mut block = Vec::with_capacity(1 << 20);
    packer
        .compress_vec(&vec![0; 1 << 20], &mut block, flate2::FlushCompress::Full)
        .unwrap();
    [&b"\x78\xda"[..], &block.repeat(mebibytes)].concat()
}

#[test]
fn a_bad_file_fails_alone_and_is_skipped_in_a_folder() {
    let folder = Folder::new();
    folder.write("secret.txt", "Not to be read.");
    let entity = format!(
        "<!DOCTYPE d [<!ENTITY e SYSTEM '{}'>]>",
        folder.path("secret.txt").display()
    );
    let bomb = pdf_of_streams(
        &[("/Filter[/FlateDecode/FlateDecode]", &zlib(&zeros(4000)))],
        "",
    );
    let entities =
        (1..12).map(|n| format!("<!ENTITY e{n} \"{}\">", format!("&e{};", n - 1).repeat(10)));
    let expanding = format!(
        "<!DOCTYPE r [<!ENTITY e0 \"lots\">{}]><r/>",
        String::from_iter(entities)
    );
    let long = zstd::encode_all(&vec![b'a'; 1 << 20][..], 1).unwrap();
    let files = [
        ("scan.pdf", pdf(&[PICTURE.into()]), "run OCR"),
        ("locked.pdf", encrypted_pdf(), "encrypted"),
        ("broken.pdf", b"%PDF-1.4 and no more".into(), "damaged"),
        ("bomb.pdf", bomb, "1 GiB of memory"),
        (
            "locked.docx",
            b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".into(),
            "encrypted",
        ),
        ("broken.docx", docx("", "<p>")[..200].into(), "damaged"),
        (
            "entity.docx",
            docx(&entity, "<p><r><t>&e;</t></r></p>"),
            "DTD",
        ),
        ("broken.xlsx", b"PK".into(), "damaged"),
        ("long.txt.zst", long.repeat(17), "16 MiB"),
        ("long.html.zst", long.repeat(4000), "256 MiB"),
        ("cut.txt.gz", b"\x1f\x8b\x08".into(), "cannot read"),
        ("latin.txt", b"Troms\xf8".into(), "--encoding"),
        ("app.html", b"<script>draw()</script>".into(), "no text"),
        (
            "broken.ttl",
            b"<urn:a> <urn:b> 'half' . <urn:a>".into(),
            "not valid",
        ),
        ("bomb.rdf", expanding.into(), "1 GiB of memory"),
        ("old.doc", Vec::new(), "save it as DOCX"),
    ];
    for (name, content, cause) in &files {
        folder.put(&format!("in/{name}"), content);
        if !name.starts_with("bomb") {
            folder.refuses(&[&format!("in/{name}")], &[name, cause]);
        }
    }
    folder.put("in/deep/good.txt", "Fine.");
    folder.put("in/.hidden/notes.txt", "Hidden.");
    std::os::unix::fs::symlink(folder.path("secret.txt"), folder.path("in/link.txt")).unwrap();
    let log = folder.load(&["in"]);
    for (name, _, cause) in files.iter().chain([&("link.txt", Vec::new(), "a link")]) {
        let is_named =
            |line: &str| line.contains("skipped") && line.contains(name) && line.contains(cause);
        assert!(log.lines().any(is_named), "{name}: {log}");
    }
    assert_eq!(folder.values(), ["in/deep/good.txt text Fine."]);
}
