//! gridray
