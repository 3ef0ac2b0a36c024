//! ecal
