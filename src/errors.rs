//! Turns errors into the messages that users read.

/// An error and its causes as one message. A cause that the message has already is not repeated.
pub fn message(error: &anyhow::Error) -> String {
    let mut message = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    // It may quote users' text, whose control characters must not reach a terminal.
    message.replace(|c: char| c.is_control() && c != '\n', " ")
}

/// Makes a syntax error say which SPARQL it is about: `name` is a file, or a phrase such as "the query".
pub fn named(name: &str) -> impl Fn(relweave_plugin::Error) -> anyhow::Error {
    move |error| match error {
        relweave_plugin::Error::Syntax(_) => {
            anyhow::anyhow!("{name} is not valid SPARQL: {error}")
        }
        error => error.into(),
    }
}
