//! The report as one HTML file, which loads nothing and runs no script.

use super::Report;
use crate::metrics::Predictions;
use maud::{DOCTYPE, Markup, PreEscaped, html};

const COLOURS: [&str; 5] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#888"];
const MAX_POINTS: usize = 300;
const STYLE: &str = "
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
section { overflow-x: auto } table { border-collapse: collapse }
th, td { padding: .2rem .6rem; text-align: right; border-bottom: 1px solid #8884 }
:is(th, td):first-child { text-align: left }
svg { width: min(100%, 26rem); font-size: 4px; fill: currentColor; text-anchor: middle }
ul { list-style: none; padding: 0 }";

pub(super) fn page(report: &Report) -> Markup {
    let all: Vec<&Predictions> = report.predictions.iter().chain(&report.before).collect();
    let curves = all.iter().map(|predictions| {
        let every = predictions.curve().count().div_ceil(MAX_POINTS).max(1);
        predictions
            .curve()
            .step_by(every)
            .map(|tally| (tally.recall(), tally.precision()))
            .collect()
    });
    let bins = all.iter().map(|predictions| {
        predictions
            .bins()
            .map(|(_, confidence, precision)| (confidence, precision))
            .collect()
    });
    html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width";
            title { "A relweave model" }
            style { (PreEscaped(STYLE)) }
            h1 { "A relweave model" }
            p { (report.about) }
            (plot(["recall", "precision"], curves.collect(), false))
            (plot(["confidence", "precision"], bins.collect(), true))
            ul {
                @for (predictions, colour) in all.iter().zip(COLOURS.iter().cycle()) {
                    li { span style={ "color:" (colour) } { "● " } (predictions.name) }
                }
            }
            @for (title, table) in &report.tables {
                h2 { (title) }
                section { table {
                    tr { @for header in &table.headers { th { (header) } } }
                    @for row in &table.rows { tr { @for cell in row { td { (cell) } } } }
                } }
            }
        }
    }
}

/// Both axes run from 0 to 100. A calibration plot has dots, and the diagonal that they should lie on.
fn plot([x_label, y_label]: [&str; 2], lines: Vec<Vec<(f32, f32)>>, calibration: bool) -> Markup {
    html! {
        svg viewBox="-16 -5 122 120" role="img" aria-label={ (y_label) " against " (x_label) } {
            @for tick in (0..=100).step_by(20) {
                path d={ "M" (tick) " 0V100M0 " (tick) "H100" } stroke="#8885" stroke-width="0.3" {}
                text x=(tick) y="106" { (tick) }
                text x="-5" y=(101 - tick) { (tick) }
            }
            text x="50" y="113" { (x_label) }
            text transform="translate(-12 50) rotate(-90)" { (y_label) }
            @if calibration { path d="M0 100L100 0" stroke="#888" stroke-width="0.4" stroke-dasharray="2" {} }
            @for (line, colour) in lines.iter().zip(COLOURS.iter().cycle()) {
                @let points = line.iter().map(|(x, y)| format!("{x:.1},{:.1} ", 100.0 - y));
                polyline points=(points.collect::<String>()) fill="none" stroke=(colour) stroke-width="0.7" {}
                @for (x, y) in line.iter().filter(|_| calibration) { circle cx=(x) cy=(100.0 - y) r="1" fill=(colour) {} }
            }
        }
    }
}
