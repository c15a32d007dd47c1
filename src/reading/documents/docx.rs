//! The text of a Word file: its body and then its notes, with tracked changes accepted. Headers,
//! footers, comments, hidden text and the table of contents are left out.

use anyhow::{Context, Result, ensure};
use relweave_plugin::prose::Layout;
use roxmltree::{Document, Node};
use std::collections::HashMap;
use std::io::{Cursor, Read};
use zip::ZipArchive;
use zip::result::ZipError;

/// How the older binary format starts, which Office also uses as the wrapper of an encrypted file.
pub const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

type Package<'a> = ZipArchive<Cursor<&'a [u8]>>;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Heading,
    Item,
    Contents,
}

pub fn text(name: &str, bytes: &[u8]) -> Result<String> {
    ensure!(
        !bytes.starts_with(COMPOUND_FILE),
        "{name} is encrypted, or is an older .doc file; save it as DOCX without a password"
    );
    let text = read(bytes).with_context(|| format!("{name} is damaged, or is not a DOCX file"))?;
    ensure!(
        !text.is_empty(),
        "{name} has no text; if it holds scans, run OCR on them first"
    );
    Ok(text)
}

fn read(bytes: &[u8]) -> Result<String> {
    let mut package = ZipArchive::new(Cursor::new(bytes))?;
    let main = main_part(&mut package)?;
    let styles = part(&mut package, "word/styles.xml")?;
    let mut writer = Writer {
        roles: styles
            .as_deref()
            .map(roles)
            .transpose()?
            .unwrap_or_default(),
        layout: Layout::default(),
    };
    let body = part(&mut package, &main)?.context("it has no body")?;
    writer.blocks(Document::parse(&body)?.root());
    for notes in ["word/footnotes.xml", "word/endnotes.xml"] {
        if let Some(notes) = part(&mut package, notes)? {
            writer.blocks(Document::parse(&notes)?.root());
        }
    }
    Ok(writer.layout.finish())
}

fn part(package: &mut Package, name: &str) -> Result<Option<String>> {
    let mut xml = String::new();
    match package.by_name(name) {
        Err(ZipError::FileNotFound) => return Ok(None),
        file => crate::files::decoded(file?).read_to_string(&mut xml)?,
    };
    Ok(Some(xml))
}

fn main_part(package: &mut Package) -> Result<String> {
    let xml = part(package, "_rels/.rels")?.unwrap_or_default();
    let relationships = Document::parse(&xml)?;
    let target = relationships.descendants().find_map(|link| {
        let is_main = link.attribute("Type")?.ends_with("/officeDocument");
        link.attribute("Target").filter(|_| is_main)
    });
    let target = target.context("it names no main part")?;
    Ok(target.trim_start_matches('/').into())
}

/// Elements and attributes go by their local names, which the strict and the transitional format share.
fn child<'a, 'i>(node: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    node.children().find(|own| own.tag_name().name() == name)
}

fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    Some(node.attributes().find(|own| own.name() == name)?.value())
}

fn value<'a>(properties: Node<'a, '_>, name: &str) -> Option<&'a str> {
    attribute(child(properties, name)?, "val")
}

/// What a paragraph's or a style's own properties make it. Outline level 9 and list 0 mean none.
fn role(properties: Node) -> Option<Role> {
    let list = child(properties, "numPr").and_then(|list| value(list, "numId"));
    if value(properties, "outlineLvl").is_some_and(|level| level != "9") {
        Some(Role::Heading)
    } else {
        list.filter(|&list| list != "0").map(|_| Role::Item)
    }
}

/// By the id of each style. The names of built-in styles are English in every language.
fn roles(styles: &str) -> Result<HashMap<String, Role>> {
    let styles = Document::parse(styles)?;
    let roles = styles.root_element().children().filter_map(|style| {
        let name = value(style, "name")?.to_lowercase();
        let role = match name.split_once(' ') {
            Some(("toc" | "contents", _)) => Role::Contents,
            Some(("heading", _)) => Role::Heading,
            _ => role(child(style, "pPr")?)?,
        };
        Some((attribute(style, "styleId")?.into(), role))
    });
    Ok(roles.collect())
}

/// Deleted and moved text, properties, and the second form of a drawing.
fn is_left_out(name: &str) -> bool {
    ["del", "moveFrom", "pPr", "rPr", "Fallback"].contains(&name)
}

struct Writer {
    roles: HashMap<String, Role>,
    layout: Layout,
}

impl Writer {
    fn blocks(&mut self, parent: Node) {
        let mut row_has_cell = false;
        for node in parent.children().filter(Node::is_element) {
            match node.tag_name().name() {
                "p" => self.paragraph(node),
                "tbl" => {
                    self.layout.table_edge();
                    self.blocks(node);
                    self.layout.table_edge();
                }
                "tr" => {
                    self.layout.row();
                    self.blocks(node);
                }
                "tc" => {
                    if std::mem::replace(&mut row_has_cell, true) {
                        self.layout.next_cell();
                    }
                    self.blocks(node);
                }
                name if is_left_out(name) => {}
                _ => self.blocks(node),
            }
        }
    }

    fn paragraph(&mut self, paragraph: Node) {
        let role = child(paragraph, "pPr").and_then(|properties| {
            let style = value(properties, "pStyle").and_then(|style| self.roles.get(style));
            style.copied().or_else(|| role(properties))
        });
        match role {
            Some(Role::Contents) => return,
            Some(Role::Item) => self.layout.item(),
            _ => self.layout.paragraph(),
        }
        let mut text_boxes = Vec::new();
        self.runs(paragraph, &mut text_boxes);
        self.layout.end_item();
        text_boxes.into_iter().for_each(|text| self.blocks(text));
    }

    /// A text box may be anchored inside a sentence, so it waits for the paragraph's end.
    fn runs<'a, 'i>(&mut self, parent: Node<'a, 'i>, text_boxes: &mut Vec<Node<'a, 'i>>) {
        let properties = child(parent, "rPr");
        let hidden = properties.and_then(|properties| child(properties, "vanish"));
        if hidden.is_some_and(|flag| !matches!(attribute(flag, "val"), Some("0" | "false" | "off")))
        {
            return;
        }
        let is_raised = properties.and_then(|own| value(own, "vertAlign")) == Some("superscript");
        for node in parent.children().filter(Node::is_element) {
            match node.tag_name().name() {
                "t" if is_raised => self.layout.superscript(node.text().unwrap_or_default()),
                "t" => self.layout.words(node.text().unwrap_or_default()),
                "tab" | "ptab" => self.layout.space(),
                "br" | "cr" => self.layout.line_break(),
                "noBreakHyphen" => self.layout.words("-"),
                "txbxContent" => text_boxes.push(node),
                name if is_left_out(name) => {}
                _ => self.runs(node, text_boxes),
            }
        }
    }
}
