//! One way in which a file differs from what the kit wants.

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub file: String,
    pub has: String,
    pub wants: String,
    pub fix: String,
}
