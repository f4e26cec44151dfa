//! Asking a language model which docs a prompt needs.
