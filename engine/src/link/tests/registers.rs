//! Names as registers label them, and as people write them.

use super::{check, link_with};
use crate::corpus::EntityId;

/// Checks that each `written` name is linked whole to its label, in the middle of a sentence.
#[track_caller]
fn check_each(names: &[(&str, &str)]) {
    for (written, label) in names {
        let text = format!("The reporter who came yesterday morning asked {written} about it.");
        let mention = written.trim_end_matches('.');
        check(&text, &[label], &[&format!("{mention}={label}")]);
    }
}

#[test]
fn a_legal_form_may_be_left_out_added_or_spelled_differently() {
    check_each(&[
        ("Orlex", "Orlex, Inc."),
        ("Orlex", "Orlex Sdn. Bhd."),
        ("Orlex", "Orlex GmbH & Co. KG"),
        ("Orlex", "Orlex S.p.A."),
        ("Orlex", "Orlex A/S"),
        ("Orlex", "ORLEX CORP /DE/"),
        ("Orla", "ORLA INC"),
        ("Orlex Marine", "Orlex Marine Co., Ltd."),
        ("Orlex Corp.", "Orlex Corporation"),
        ("Orlex Limited", "ORLEX LTD"),
        ("Orlex, Inc.", "Orlex Incorporated"),
        ("Orlex SA", "Orlex S.A."),
        ("Orlex plc", "Orlex"),
        ("Orlex Co. Ltd", "Orlex"),
        ("Orlex Berhad", "Orlex Bhd"),
        ("Orlex Co.", "Orlex Company, The"),
        ("Voss & Co.", "Voss and Company"),
    ]);
}

#[test]
fn different_legal_forms_are_different_companies() {
    let both = ["Orlex Inc.", "Orlex GmbH"];
    check("They sued Orlex GmbH there.", &both[..1], &[]);
    check("They sued Orlex there.", &both, &[]);
    check(
        "They sued Orlex Incorporated.",
        &both,
        &["Orlex Incorporated=Orlex Inc."],
    );
    check(
        "They sued the Orlen Company and Ida Voss & Co.",
        &["Orlen", "Ida Voss"],
        &[],
    );
    check(
        "Ida Voss founded Ida Voss Co.",
        &["Ida Voss", "The Ida Voss Company"],
        &["Ida Voss=Ida Voss", "Ida Voss Co=The Ida Voss Company"],
    );
}

#[test]
fn words_that_look_like_legal_forms_are_not() {
    check("She saw Orlex as a rival.", &["Orlex"], &["Orlex=Orlex"]);
    check("She left Orlen, NV by car.", &["Orlen"], &["Orlen=Orlen"]);
    check(
        "She left Orlex. Company officials agreed.",
        &["Orlex"],
        &["Orlex=Orlex"],
    );
    check(
        "They sued Orlex Inc and Tarn, Inc there.",
        &["Orlex Inc"],
        &["Orlex Inc=Orlex Inc"],
    );
    check("She saw Orlen there.", &["Orlen Spa"], &[]);
}

#[test]
fn a_company_goes_by_its_distinctive_word() {
    check_each(&[
        ("Tolvan", "The Mira Tolvan Company"),
        ("Tolvan", "MIRA TOLVAN CO"),
        ("Orlex", "Orlex Motor Company"),
        ("Orlex", "Orlex.com, Inc."),
        ("Orlex", "Orlex Group Holding Limited"),
        ("Voss Tarn", "The Voss Tarn Group, Inc."),
        ("Orlex Inc.", "Orlex Holdings Inc."),
    ]);
    check(
        "She sold a stake in Orlex.",
        &["Orlex Holdings plc"],
        &["Orlex=Orlex Holdings plc"],
    );
    let label = "Orlen Marine Instruments Corp.";
    check(
        "Orlen Marine Instruments grew. Orlen hired, and OMI said so.",
        &[label],
        &["Orlen Marine Instruments", "Orlen", "OMI"]
            .map(|written| format!("{written}={label}"))
            .each_ref()
            .map(String::as_str),
    );
}

#[test]
fn a_company_gives_way_to_anything_else_that_fits() {
    let company = "The Mira Tolvan Company";
    check(
        "They asked Tolvan.",
        &[company, "Tolvan"],
        &["Tolvan=Tolvan"],
    );
    check("They asked Tolvan.", &[company, "Tolvan Holdings Ltd"], &[]);
    check("Karl Tolvan came. Later Tolvan left.", &[company], &[]);
    check("They asked Mr Tolvan.", &[company], &[]);
    check(
        "She lives in Holt, Orlen. Orlen is cold.",
        &["Orlen Industries Inc."],
        &[],
    );
    check("They asked Orlen.", &["Orlen Instruments Inc."], &[]);
    check("They asked Tolvan.", &["Orlex Tolvan Corp."], &[]);
    check("They asked Tolvan.", &["Royal Tolvan Company"], &[]);
    check(
        "She drove an Orlex.",
        &["Orlex SE", "Orlex"],
        &["Orlex=Orlex"],
    );
    check("They asked a Norwegian.", &["Norwegian Group ASA"], &[]);
    check("They asked the Garden.", &["Garden Systems Inc."], &[]);
}

#[test]
fn initials_match_with_or_without_full_stops() {
    check_each(&[
        ("MK Tolvan", "M. K. Tolvan"),
        ("M.K. Tolvan", "M. K. Tolvan"),
        ("M. K. Tolvan", "Mira Karin Tolvan"),
        ("Mira K. Tolvan", "TOLVAN, Mira Karin"),
        ("US Orlex", "U.S. Orlex Corp."),
        ("U.S. Orlex", "United States Orlex Corp."),
        ("U.S.", "United States of America"),
        ("United Kingdom", "UK"),
    ]);
    check("They told us about it.", &["United States", "U.S."], &[]);
    check("They joined the U.S. Orlex there.", &["Orlex"], &[]);
}

#[test]
fn a_name_that_lacks_a_part_needs_confirmation() {
    for (written, label) in [
        ("Mira Tolvan", "Mira K. Tolvan"),
        ("M. Tolvan", "Mira Tolvan"),
    ] {
        let text = format!("They met {written} near Orlen.");
        let both = [&format!("{written}={label}"), "Orlen=Orlen"];
        check(&text, &[label, "Orlen"], &both[1..]);
        check(&text, &[&format!("{label}*"), "Orlen"], &both);
        let lives_in_orlen = |_| vec![EntityId::new(1)];
        assert_eq!(link_with(&text, &[label, "Orlen"], &lives_in_orlen), both);
        let after_full_name = format!("{label} came. {text}");
        assert_eq!(
            link_with(&after_full_name, &[label], &|_| Vec::new())[1],
            both[0]
        );
    }
}

#[test]
fn abbreviated_words_match_their_full_spelling() {
    check_each(&[
        ("St. Orlen", "SAINT ORLEN"),
        ("Mt. Orlen", "Mount Orlen"),
        ("Voss Brothers", "Voss Bros. Inc."),
        ("Voss and Tarn", "Voss & Tarn LLP"),
    ]);
}

#[test]
fn an_umlaut_may_be_written_as_two_letters() {
    check_each(&[
        ("Toelvan", "Tölvan"),
        ("Tölvan", "Toelvan"),
        ("To\u{308}lvan", "Toelvan"),
        ("Aarlen", "Årlen"),
        ("Muellex", "Müllex GmbH"),
        ("Juern K. Toelvan", "Jürn Tölvan"),
    ]);
    check(
        "Tölvan met Toelvan.",
        &["Tölvan", "Toelvan"],
        &["Tölvan=Tölvan", "Toelvan=Toelvan"],
    );
    check(
        "Mira Tölvan came. Tölvan left.",
        &["Mira Toelvan"],
        &["Mira Tölvan=Mira Toelvan", "Tölvan=Mira Toelvan"],
    );
    check("They met Toelvan.", &["Tolvan"], &[]);
}

#[test]
fn a_word_may_be_broken_at_the_end_of_a_line() {
    check_each(&[
        ("Mira Tol-\nvan", "Mira Tolvan"),
        ("Mira Tol-\r\n  van", "Tolvan, Mira"),
        ("Or\u{ad}\nlen", "Orlen"),
        ("Mac-\nTolvan", "MacTolvan"),
        ("Orlen-\nsur-Tarn", "Orlen-sur-Tarn"),
    ]);
    check(
        "They saw an Orlen-\nbased firm.",
        &["Orlen"],
        &["Orlen=Orlen"],
    );
    check("They saw Orlen-\nburg.", &["Orlen"], &[]);
    check(
        "Mira Tolvan came, and Tol-\nvan left.",
        &["Mira Tolvan"],
        &["Mira Tolvan=Mira Tolvan", "Tol-\nvan=Mira Tolvan"],
    );
}
