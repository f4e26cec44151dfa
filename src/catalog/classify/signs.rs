//! What a doc's own text says about its role and its standing.

use serde::{Deserialize, Serialize};

use crate::catalog::frontmatter::Frontmatter;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Signs {}

impl Signs {
    pub fn read(_front: &Frontmatter, _body: &str) -> Self {
        Self {}
    }
}
