//! An inverted index: sorted terms, each with a list of postings that say where it occurs.
//!
//! All the lists share one vector, so that the index loads from a cache file with few allocations.

use std::borrow::Borrow;

use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct InvertedIndex<Term, Posting> {
    /// Sorted terms, each with the position in `postings` at which its list ends.
    terms: Vec<(Term, u32)>,
    postings: Vec<Posting>,
}

impl<Term: Ord, Posting: Copy> InvertedIndex<Term, Posting> {
    /// Adds a term, which must sort after all the earlier ones. One without postings is left out.
    pub fn push(&mut self, term: Term, postings: &[Posting]) {
        debug_assert!(self.terms.last().is_none_or(|(last, _)| *last < term));
        if !postings.is_empty() {
            self.postings.extend_from_slice(postings);
            self.terms.push((term, self.postings.len() as u32));
        }
    }

    /// Makes room for this many more postings.
    pub fn reserve(&mut self, postings: usize) {
        self.postings.reserve(postings);
    }

    /// The postings of `term`, which are empty if it occurs nowhere.
    pub fn get<Key>(&self, term: &Key) -> &[Posting]
    where
        Term: Borrow<Key>,
        Key: Ord + ?Sized,
    {
        match self
            .terms
            .binary_search_by(|(known, _)| known.borrow().cmp(term))
        {
            Ok(position) => self.postings_at(position),
            Err(_) => &[],
        }
    }

    /// The terms that sort after `term`, in order.
    pub fn terms_after<Key>(&self, term: &Key) -> impl Iterator<Item = &Term>
    where
        Term: Borrow<Key>,
        Key: Ord + ?Sized,
    {
        let start = self
            .terms
            .partition_point(|(known, _)| known.borrow() <= term);
        self.terms[start..].iter().map(|(term, _)| term)
    }

    /// Every term with its postings, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&Term, &[Posting])> {
        (0..self.terms.len()).map(|position| (&self.terms[position].0, self.postings_at(position)))
    }

    fn postings_at(&self, position: usize) -> &[Posting] {
        let start = match position {
            0 => 0,
            _ => self.terms[position - 1].1,
        };
        let end = self.terms[position].1;
        &self.postings[start as usize..end as usize]
    }

    /// The table of terms, for a cache that stores the postings apart from it.
    pub fn term_table(&self) -> &[(Term, u32)] {
        &self.terms
    }

    pub fn all_postings(&self) -> &[Posting] {
        &self.postings
    }

    /// Rebuilds an index from its [`Self::term_table`] and [`Self::all_postings`].
    pub fn from_parts(terms: Vec<(Term, u32)>, postings: Vec<Posting>) -> Self {
        Self { terms, postings }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_term_has_its_own_postings_and_one_without_any_is_left_out() {
        let mut index = InvertedIndex::<String, u8>::default();
        index.push("ant".into(), &[1, 2]);
        index.push("bee".into(), &[]);
        index.push("cat".into(), &[3]);
        assert_eq!(index.get("ant"), [1, 2]);
        assert_eq!(index.get("cat"), [3]);
        assert!(index.get("bee").is_empty());
        assert_eq!(index.terms_after("ant").collect::<Vec<_>>(), ["cat"]);
    }
}
