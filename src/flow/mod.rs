//! Who writes and who reads each file, with evidence and size.
