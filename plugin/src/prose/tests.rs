use super::*;

fn prose(source: &str) -> String {
    Prose::of(source).text.into()
}

/// The source of the first `words` in the prose.
fn source_of<'a>(source: &'a str, words: &str) -> &'a str {
    let prose = Prose::of(source);
    let start = prose.text.find(words).unwrap();
    let span = ByteSpan::from(start..start + words.len());
    let found = prose.to_source(span);
    assert_eq!(prose.to_prose(found), span);
    &source[found.range()]
}

#[test]
fn a_plain_text_is_read_as_it_stands() {
    for text in [
        "Write to <ida@example.org>  if a<b and c>d.\r\n\r\n  AT&T; R&D &c.",
        "Grade: A-\nName: Ida\n- one -\ntwo, pre-\nand post-war",
    ] {
        assert_eq!(prose(text), text);
    }
}

#[test]
fn a_page_keeps_its_structure_and_loses_its_boilerplate() {
    let page = "<!doctype html><title>Site</title><style>p{}</style><body class=sidebar>
        <header><a href=/>Home</a></header><nav><ul><li>News</ul></nav>
        <div class='wide menu'>Log in</div><script>let a = '<p>b</p>'</script>
        <h1>Harbour\nboard</h1><p>Ida&nbsp;<b>Vo</b>ss<sup>2</sup> chairs it.<br>So far.<p hidden>Draft<p>Members:
        <ul><li><p>Karl</p><li><li>Omar</ul>
        <table><tr><th>Port<th>Pilot<th>Since<tr><td><p>Ume&aring;<p>Sweden<td><td>1990</table>
        <pre>one\ntwo</pre><footer>Imprint</footer>";
    assert_eq!(
        page_text(page),
        "Harbour board\n\nIda Voss² chairs it.\nSo far.\n\nMembers:\n- Karl\n- Omar\n\n\
         Port | Pilot | Since\nUmeå; Sweden | | 1990\n\none\ntwo"
    );
    let marked = "<div>Offers</div><div id=menu><main><header>Ida</header>sails</main></div>More";
    assert_eq!(page_text(marked), "Ida\n\nsails");
    let manual = "<section id=navigation hidden=until-found><header>Pilots</header>\
        <a class='reference external'>Ida</a><sup class=reference>[1]</sup></section>";
    assert_eq!(page_text(manual), "Pilots\n\nIda");
}

#[test]
fn a_text_with_some_tags_keeps_its_lines_and_its_end() {
    assert_eq!(
        prose("Title\n\nIda <i>sails</i>.\nKarl rows.<script>x()</script>\n\nUse <nav> for menus."),
        "Title\n\nIda sails.\nKarl rows.\n\nUse\n\nfor menus."
    );
}

#[test]
fn offsets_lead_back_into_the_source() {
    let source =
        "<p>😀 <em>Zo&euml; M&#248;ller</em>, of <a href='x'>Gen-\n<br>oa</a>,\r\nis an oﬃcer.</p>";
    assert_eq!(prose(source), "😀 Zoë Møller, of Genoa, is an officer.");
    for (words, found) in [
        ("Zoë", "Zo&euml;"),
        ("Møller, of", "M&#248;ller</em>, of"),
        ("Genoa", "Gen-\n<br>oa"),
        ("officer.", "oﬃcer."),
    ] {
        assert_eq!(source_of(source, words), found);
    }
    assert!(Prose::of(source).to_prose((0..3).into()).range().is_empty());
}

#[test]
fn a_broken_word_is_joined_and_a_compound_keeps_its_hyphen() {
    for (broken, whole) in [
        ("in Trond- \r\n  heim", "in Trondheim"),
        ("Mc\u{ad}\nKay", "McKay"),
        ("Jean-\nLuc, 1990-\n95", "Jean-Luc, 1990-95"),
        (
            "a well-\nread Oslo-\nbased poet",
            "a well-read Oslo-based poet",
        ),
        ("Stoke-\non-Trent", "Stoke-on-Trent"),
        ("Saint-Ma-\nlo", "Saint-Malo"),
        ("Ji-\nwoo, or Ji-woo", "Ji-woo, or Ji-woo"),
        ("Mc-\nKay, or McKay", "McKay, or McKay"),
        ("\u{2063}Trond-\n\u{2063}heim", "Trondheim"),
    ] {
        assert_eq!(prose(broken), whole);
    }
}

#[test]
fn any_mix_of_markup_maps_to_whole_characters_in_order() {
    let parts = [
        "<p>",
        "</p>",
        "<td>",
        "<li>",
        "<sup>",
        "<script>",
        "</script>",
        "<!--",
        "-->",
        "<",
        "</",
        "&",
        "&eacute;",
        "&amp",
        "é",
        "ab",
        "1",
        "-\n",
        "\r\n",
        " ",
        "ﬁ",
        "\u{ad}",
        "\0",
        "\u{2063}",
    ];
    let mut seed = 1_usize;
    let mut draw = || {
        seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        parts[(seed >> 16) % parts.len()]
    };
    for _ in 0..2000 {
        let source: String = (0..12).map(|_| draw()).collect();
        let (prose, mut last) = (Prose::of(&source), 0);
        for (at, c) in prose.text.char_indices() {
            let span = prose.to_source((at..at + c.len_utf8()).into());
            assert!(source.get(span.range()).is_some(), "{source:?}");
            assert!(span.start >= last, "{source:?}");
            last = span.start;
        }
    }
}

/// Each takes minutes if a step looks at all that came before it.
#[test]
fn deep_and_unclosed_markup_is_read_soon() {
    let deep = format!("{}Ida{}", "<b>".repeat(100_000), "</i>".repeat(100_000));
    assert_eq!(prose(&deep), "Ida");
}
