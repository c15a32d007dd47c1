//! Builds small PDF, DOCX and XLSX files.

use std::io::{Cursor, Write};

/// Draws a line in 10-point Courier, whose letters are 6 points wide. `top` is from the page's upper edge.
pub fn line(left: u32, top: u32, text: &str) -> String {
    format!("BT /F 10 Tf {left} {} Td ({text}) Tj ET\n", 800 - top)
}

pub const PICTURE: &str = "q 300 0 0 800 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q\n";

/// Pages of 300 by 800 points, each from its drawing instructions.
pub fn pdf(pages: &[String]) -> Vec<u8> {
    let streams = Vec::from_iter(pages.iter().map(|page| ("", page.as_bytes())));
    pdf_of_streams(&streams, "")
}

/// Each stream has further entries of its dictionary, and `trailer` has those of the file's.
pub fn pdf_of_streams(streams: &[(&str, &[u8])], trailer: &str) -> Vec<u8> {
    let kids = String::from_iter((0..streams.len()).map(|page| format!("{} 0 R ", 4 + 2 * page)));
    let mut objects: Vec<Vec<u8>> = vec![
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        format!("<</Type/Pages/Kids[{kids}]/Count {}>>", streams.len()).into(),
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>".into(),
    ];
    for (entries, stream) in streams {
        let page = format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 800]/Resources<</Font<</F 3 0 R>>>>/Contents {} 0 R>>",
            objects.len() + 2
        );
        let head = format!("<<{entries}/Length {}>>\nstream\n", stream.len());
        objects.extend([
            page.into(),
            [head.as_bytes(), stream, b"\nendstream"].concat(),
        ]);
    }
    let (mut file, size) = (b"%PDF-1.4\n".to_vec(), objects.len() + 1);
    let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend(
            [
                format!("{number} 0 obj\n").as_bytes(),
                &object,
                b"\nendobj\n",
            ]
            .concat(),
        );
    }
    let start = file.len();
    write!(
        file,
        "{table}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{start}\n%%EOF\n"
    )
    .unwrap();
    file
}

pub fn encrypted_pdf() -> Vec<u8> {
    let key = "5a".repeat(32);
    let trailer =
        format!("/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{key}>/U<{key}>>>");
    pdf_of_streams(&[("", b"unreadable")], &trailer)
}

fn package(main: &str, parts: &[(&str, String)]) -> Vec<u8> {
    let root = (
        "_rels/.rels",
        relationships(&[("officeDocument", main.into())]),
    );
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts.iter().chain([&root]) {
        archive
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

fn relationships(targets: &[(&str, String)]) -> String {
    let links = (0..).zip(targets).map(|(id, (kind, target))| {
        format!(r#"<Relationship Id="r{id}" Type="{RELATIONS}/{kind}" Target="{target}"/>"#)
    });
    format!(
        "<Relationships>{}</Relationships>",
        String::from_iter(links)
    )
}

/// `prolog` stands before the body's root element.
pub fn docx(prolog: &str, body: &str) -> Vec<u8> {
    let namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
    let xml = |root, inner: &str| {
        format!(r#"<{root} xmlns="{namespace}" xmlns:w="{namespace}">{inner}</{root}>"#)
    };
    let styles = r#"<style w:styleId="Punkt"><name w:val="List Bullet"/><pPr><numPr><numId w:val="1"/></numPr></pPr></style>
        <style w:styleId="Verzeichnis1"><name w:val="toc 1"/></style>"#;
    package(
        "word/document.xml",
        &[
            (
                "word/document.xml",
                prolog.to_owned() + &xml("document", &format!("<body>{body}</body>")),
            ),
            ("word/styles.xml", xml("styles", styles)),
            (
                "word/header1.xml",
                xml("hdr", "<p><r><t>Confidential</t></r></p>"),
            ),
            (
                "word/footnotes.xml",
                xml(
                    "footnotes",
                    "<footnote><p><r><t>A note.</t></r></p></footnote>",
                ),
            ),
        ],
    )
}

/// Each sheet has a title, and rows with commas between their cells. A cell of digits is a number.
pub fn xlsx(sheets: &[(&str, &str)]) -> Vec<u8> {
    let cell = |text: &str| match text.parse::<u32>() {
        Ok(_) => format!("<c><v>{text}</v></c>"),
        Err(_) => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    let row = |(number, line): (u32, &str)| {
        format!(
            r#"<row r="{number}">{}</row>"#,
            String::from_iter(line.split(',').map(cell))
        )
    };
    let files = Vec::from_iter((0..sheets.len()).map(|id| format!("xl/worksheets/{id}.xml")));
    let names = (0..).zip(sheets).map(|(id, (title, _))| {
        format!(
            r#"<sheet name="{title}" sheetId="{}" r:id="r{id}"/>"#,
            id + 1
        )
    });
    let targets = Vec::from_iter(files.iter().map(|file| ("worksheet", format!("/{file}"))));
    let mut parts = vec![
        (
            "xl/workbook.xml",
            format!(
                r#"<workbook xmlns:r="{RELATIONS}"><sheets>{}</sheets></workbook>"#,
                String::from_iter(names)
            ),
        ),
        ("xl/_rels/workbook.xml.rels", relationships(&targets)),
    ];
    for (file, (_, rows)) in files.iter().zip(sheets) {
        let rows = String::from_iter((1..).zip(rows.lines()).map(row));
        parts.push((
            file,
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
    }
    package("xl/workbook.xml", &parts)
}
