mod sentences;
pub use sentences::sentences;
