//! CMS ECAL.
