//! own_pipeline
