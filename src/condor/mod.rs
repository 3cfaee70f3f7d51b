//! HTCondor's tools and logs.
