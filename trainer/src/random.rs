//! Every random number comes from a stream that is seeded by a name for its purpose, so a resumed
//! run draws the same numbers.

use rand::SeedableRng;
use sha2::{Digest, Sha256};

pub type Random = rand_chacha::ChaCha8Rng;

pub fn stream(seed: u64, purpose: &str) -> Random {
    Random::from_seed(
        Sha256::new()
            .chain_update(seed.to_le_bytes())
            .chain_update(purpose)
            .finalize()
            .into(),
    )
}
