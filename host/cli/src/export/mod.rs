//! Layouts as headers, packages and tables.
