//! Joins byte strings, each after its length, so that they can be told apart again without a parser.

pub fn push(joined: &mut Vec<u8>, field: &[u8]) {
    joined.extend_from_slice(&(field.len() as u32).to_le_bytes());
    joined.extend_from_slice(field);
}

pub fn join(fields: &[&[u8]]) -> Vec<u8> {
    let mut joined = Vec::new();
    for field in fields {
        push(&mut joined, field);
    }
    joined
}

/// Yields the fields again. It ends at one that is cut short.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Iterator for Fields<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let (length, rest) = self.0.split_first_chunk()?;
        let (field, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        self.0 = rest;
        Some(field)
    }
}
