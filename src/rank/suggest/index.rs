//! The word index of the resources: for each term, the resources that have it and with what weight.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::words::{canonical, whole_words};
use crate::catalog::{Resource, Resources};
use crate::rank::bm25::{per_length, saturate};
use crate::rank::inverted::InvertedIndex;
use crate::rank::terms;

/// A one-word name or keyword has the weight 1. This factor gives about half of that to a word that
/// occurs once in a description.
const DESCRIPTION_WEIGHT: f32 = 1.5;
/// The weight of a word in the prefix that a folder or a plugin gives to all its resources.
const NAMESPACE_WEIGHT: f32 = 0.4;
/// Each word of a name weighs the name's length to this power, as a word of a long name says less.
const NAME_LENGTH_EXPONENT: f32 = -0.3;

/// Terms that say what kind of thing a resource is, and not what it is about.
const ROLE_TERMS: &str = "agent assist claud command expert implement master pattern pro proactiv \
    skill special specialist subag task tool";

#[derive(Default, Serialize, Deserialize)]
pub struct ResourceIndex {
    generation: u64,
    /// For each resource, the number of terms in its name without the namespace.
    pub name_lengths: Vec<u8>,
    pub inverted: InvertedIndex<String, Posting>,
}

/// One term in one resource.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Posting {
    pub resource: u32,
    /// The highest weight that the term has in any field of the resource.
    pub weight: f32,
    pub in_name: bool,
    pub in_keywords: bool,
}

impl ResourceIndex {
    /// Brings the index up to date with `resources`, from the cache if that is current.
    pub fn sync(&mut self, resources: &Resources) {
        if resources.count() == 0 {
            *self = Self::default();
            return;
        }
        if self.generation == resources.generation() {
            return;
        }
        let cache = resources.cache().derived("terms");
        match cache.load::<Self>() {
            Some(cached) if cached.generation == resources.generation() => *self = cached,
            _ => {
                *self = Self::build(resources);
                cache.save(self);
            }
        }
    }

    fn build(resources: &Resources) -> Self {
        let mut reader = TermReader::default();
        let mut descriptions = Vec::new();
        for resource in resources.all() {
            descriptions.push(reader.terms(resource.keyword_text()));
        }
        let total_length: usize = descriptions.iter().map(Vec::len).sum();
        let mean_length = total_length as f32 / descriptions.len() as f32;

        let mut index = Self {
            generation: resources.generation(),
            ..Self::default()
        };
        let mut lists: BTreeMap<String, Vec<Posting>> = BTreeMap::new();
        for (id, resource) in resources.all().enumerate() {
            let mut own = ResourceTerms::default();
            own.add_description(&descriptions[id], mean_length);
            own.add_name(&resource.name, &mut reader);
            own.add_keywords(resource, &mut reader);
            index.name_lengths.push(own.name_length());
            for (term, mut posting) in own.postings {
                posting.resource = id as u32;
                lists.entry(term).or_default().push(posting);
            }
        }
        for (term, postings) in lists {
            index.inverted.push(term, &postings);
        }
        index
    }
}

/// Turns text into canonical terms. It remembers each word's term, because stemming is slow.
#[derive(Default)]
struct TermReader<'a> {
    known: FxHashMap<&'a str, Option<String>>,
}

impl<'a> TermReader<'a> {
    fn terms(&mut self, text: &'a str) -> Vec<String> {
        let mut found = Vec::new();
        for word in whole_words(text) {
            let term = self.known.entry(word).or_insert_with(|| {
                let term = terms::term(word)?;
                Some(canonical(&term).to_owned())
            });
            found.extend(term.clone());
        }
        found
    }
}

/// The terms of one resource, gathered from its fields.
#[derive(Default)]
struct ResourceTerms {
    postings: BTreeMap<String, Posting>,
}

impl ResourceTerms {
    fn add(&mut self, term: &str, weight: f32) -> &mut Posting {
        let posting = self.postings.entry(term.to_owned()).or_default();
        posting.weight = posting.weight.max(weight);
        posting
    }

    fn add_description(&mut self, description: &[String], mean_length: f32) {
        for term in description {
            if is_subject(term) {
                let count = description.iter().filter(|other| *other == term).count() as f32;
                let count = per_length(count.sqrt(), description.len() as f32, mean_length);
                self.add(term, DESCRIPTION_WEIGHT * saturate(count));
            }
        }
    }

    fn add_name<'a>(&mut self, full_name: &'a str, reader: &mut TermReader<'a>) {
        let (namespace, mut name) = full_name.rsplit_once(':').unwrap_or(("", full_name));
        for term in reader.terms(namespace) {
            if is_subject(&term) {
                self.add(&term, NAMESPACE_WEIGHT);
            }
        }
        // A plugin's author may repeat the plugin's name in each resource's, to keep those unique.
        if let Some(rest) = name.strip_prefix(namespace)
            && rest.starts_with('-')
        {
            name = rest;
        }
        let mut name_terms = reader.terms(name);
        // A name that consists of role terms alone keeps them, or it could never match.
        if name_terms.iter().any(|term| is_subject(term)) {
            name_terms.retain(|term| is_subject(term));
        }
        let weight = (name_terms.len() as f32).powf(NAME_LENGTH_EXPONENT);
        for term in &name_terms {
            self.add(term, weight).in_name = true;
        }
    }

    fn add_keywords<'a>(&mut self, resource: &'a Resource, reader: &mut TermReader<'a>) {
        for keyword in &resource.keywords {
            let phrase = reader.terms(keyword);
            for term in &phrase {
                self.add(term, 1.0 / phrase.len() as f32).in_keywords = true;
            }
        }
    }

    fn name_length(&self) -> u8 {
        self.postings
            .values()
            .filter(|posting| posting.in_name)
            .count() as u8
    }
}

fn is_subject(term: &str) -> bool {
    !ROLE_TERMS.split(' ').any(|role| role == term)
}
