//! Flags that say how to read a file, and which layout its words have.
