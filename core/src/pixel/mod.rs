//! CMS pixel.
