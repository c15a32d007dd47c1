//! Templates for augmenting training texts. `denial.rs` uses them to rewrite a sentence so that it
//! denies, doubts or only plans what it stated, or so that it stays true. `excerpt.rs` uses [`SILENT`].
//!
//! `(a|b)` is a random choice. `{}` is the original verb, `{base}` its infinitive, `{ing}` its
//! gerund, and `…` the whole sentence. `{be}` is "have been" if the verb is "was" or "were", and
//! otherwise "be".

use crate::random::Random;
use rand::seq::IteratorRandom;

/// The templates that cancel what the sentence states, and then those that keep it true.
pub type Wordings = [&'static [&'static str]; 2];

pub const COPULA: Wordings = [
    &[
        "{} (not|not|never|not actually|not in fact|never really|at no time|not, after all,)",
        "{}(n't| not| never)",
        "{} (rumoured|rumored|said by some|alleged|reputed|thought by some|presumed|claimed|suspected|conjectured) to {be}",
        "{} (wrongly|falsely|mistakenly|erroneously|incorrectly|often wrongly) (said|reported|believed|thought|assumed) to {be}",
        "{} (supposed|meant|due|expected|scheduled|intended|planned|set|going|originally|slated|about) to be",
        "{} to (be|have been)",
        "{} (allegedly|supposedly|possibly|perhaps|purportedly|reportedly|reputedly|conceivably|maybe|almost|nearly)",
        "(may|might|could|may or may not|cannot|would|should) {be}",
        "(will|would|could|may soon|hopes to|wants to) be",
    ],
    &[
        "{} (also|indeed|in fact|not only|certainly|later|finally|officially|actually|eventually)",
        "{} (known|confirmed|proved|shown) to {be}",
    ],
];

pub const VERB: Wordings = [
    &[
        "(never|never actually|at no point|has never|had never|never once) {}",
        "(did not|did not|didn't|did not in fact|would not|could not|does not|will not) {base}",
        "(was|is|had been) (to|due to|set to|expected to|supposed to|scheduled to|going to|about to|slated to|meant to|tipped to) {base}",
        "(planned|plans|hoped|hopes|intended|intends|wanted|wants|aims|wished|promised|proposed|offered|sought|tried|attempted|applied) to {base}",
        "(refused|declined|failed|was unable|was not allowed|decided not|chose not|turned down an offer|had no chance|did not live) to {base}",
        "(was|is|has been) (asked|invited|urged|approached|in talks|negotiating|preparing|a candidate|in line) to {base}",
        "(considered|is considering|dreamed of|thought about|talked of|denied|denies|came close to|ruled out|was prevented from|decided against|is interested in|missed out on) {ing}",
        "(is|was) (rumoured|rumored|said by some|alleged|reputed|thought by some|presumed|suspected|wrongly said|falsely reported|mistakenly believed|not known|unlikely) to have {}",
        "(allegedly|supposedly|possibly|perhaps|purportedly|reportedly|reputedly|conceivably|almost|nearly|very nearly) {}",
        "(may|might|could|would|may or may not|cannot|may never) have {}",
        "(will|might|may|could|will soon|will probably) {base}",
    ],
    &[
        "(also|later|finally|indeed|eventually|then|officially|in fact|certainly|duly|not only|has|had) {}",
        "(did|went on to|managed to|was the first to|would go on to|came to) {base}",
        "(is known to|is confirmed to|was found to) have {}",
        "(succeeded in|ended up|is known for|is remembered for) {ing}",
    ],
];

pub const PARTICIPLE: Wordings = [
    &[
        "(allegedly|supposedly|possibly|perhaps|purportedly|reputedly|conceivably|not|never) {}",
        "(to be|due to be|meant to be|planned to be|that was to be|expected to be|that will be|that may be) {}",
        "(wrongly|mistakenly|falsely|doubtfully) (listed as|described as|credited as|said to be) {}",
        "(rumoured|thought by some|suspected|alleged) to have been {}",
    ],
    &["(also|jointly|first|originally|later|known to have been|that was) {}"],
];

pub const SENTENCE: Wordings = [
    &[
        "(It is not true|It is false|It is a myth|It is a mistake to say|It is a common misconception|It is unlikely|It is doubtful|It is possible|It is rumoured|It has been suggested|It has been claimed|It was wrongly reported|It is hoped|It was planned) that …",
        "There is (no evidence|no proof|no record|little sign|speculation|a rumour|a theory|a chance|doubt) that …",
        "(It is unclear|It is unknown|It is uncertain|It is disputed|Nobody knows|Scholars debate|No source says|It remains to be seen) (whether|if) …",
        "(Historians|Sources|Officials|The family|Critics|Fans|Some writers|Friends) (doubt|deny|denied|dispute|speculate|suspect|have rejected claims|dismissed reports|could not confirm|questioned the story|hope) that …",
        "(A false report|An unconfirmed story|A legend|Gossip|A forged letter|An unreliable account|A hoax|Unverified tradition|One guess) (claimed|holds|says|has it|suggests) that …",
        "(The claim|The story|The report|The rumour|The theory|The belief|The idea|The suggestion) that … (is false|was denied|has been disproved|is unfounded|is disputed|was refuted|was retracted|has no support|cannot be verified|proved wrong|is a myth|remains unproven)",
        "Whether … is (unknown|unclear|uncertain|disputed|an open question|not recorded)",
        "(Perhaps|Possibly|Allegedly,|Supposedly,|According to rumour,|According to legend,|By one doubtful account,) …",
        "…, (according to an unconfirmed rumour|if the gossip is true|or so a legend says|although there is no proof of this|but this has been disproved|though this is disputed|a claim that was later withdrawn|some say, but nobody knows for sure)",
    ],
    &[
        "(It is well known|It is true|It is certain|It was announced|There is no doubt|There is clear proof|Nobody disputes|Few people know) that …",
        "(Records|Documents|Historians|Officials|Sources|The archives|Reports) (confirm|show|prove|established|agree|state|revealed) that …",
        "(The claim|The report|The story|The news) that … (is true|was confirmed|proved right|has been verified)",
        "(In the end,|As planned,|After long talks,|Despite the doubts,|As expected,|Not long after,|Although few expected it,) …",
        "…, (as the records show|as had been planned|to nobody's surprise|which was not expected|and never regretted it)",
    ],
];

/// Sentences that name two things and state no relation between them.
pub const SILENT: [&str; 6] = [
    "(The report|The article|The index|A footnote|The catalogue|The letter) (mentions|lists|names|discusses|compares) {a} and {b}.",
    "{a} (is often compared with|is sometimes confused with|has nothing to do with|is unrelated to|was mentioned alongside|is listed just before) {b}.",
    "{a} (and|as well as|unlike) {b} (appeared in the news|came up in the debate|had a page in the guide|drew little notice).",
    "(Asked about|Speaking of|Writing about|In a talk on) {a}, (the speaker|a critic|the editor) (turned to|also recalled|said little of|praised) {b}.",
    "(See also|Related pages|Other topics|Keywords): {a}, {b}.",
    "{a} (was praised|was criticised|was in the headlines), (while|and|but) {b} (was ignored|was not|got less attention).",
];

const VERBS: &str = "acquired:acquire appeared:appear attended:attend became:become belonged:belong bought:buy built:build \
    coached:coach competed:compete composed:compose created:create designed:design developed:develop died:die directed:direct \
    earned:earn entered:enter established:establish featured:feature formed:form fought:fight founded:found graduated:graduate \
    joined:join launched:launch led:lead lived:live made:make managed:manage married:marry moved:move opened:open operated:operate \
    owned:own participated:participate performed:perform played:play produced:produce published:publish purchased:purchase \
    received:receive recorded:record released:release relocated:relocate replaced:replace represented:represent sang:sing \
    served:serve settled:settle signed:sign starred:star started:start studied:study succeeded:succeed taught:teach \
    won:win worked:work written:write wrote:write";

/// The infinitive of a past form, if it is one of the listed verbs that state relations.
pub fn infinitive(word: &str) -> Option<&'static str> {
    VERBS
        .split_whitespace()
        .find_map(|verb| verb.strip_prefix(word)?.strip_prefix(':'))
}

pub fn gerund(infinitive: &str) -> String {
    match infinitive {
        "die" => "dying".into(),
        "win" => "winning".into(),
        "star" => "starring".into(),
        _ => format!("{}ing", infinitive.trim_end_matches('e')),
    }
}

/// A random template, with each of its choices made.
pub fn draw(wordings: &[&str], random: &mut Random) -> String {
    let wording = wordings.iter().choose(random).copied().unwrap_or_default();
    let parts = wording.split(['(', ')']);
    parts
        .filter_map(|part| part.split('|').choose(random))
        .collect()
}
