//! A client for the language servers that the user has named.
