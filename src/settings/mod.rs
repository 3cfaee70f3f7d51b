//! What `locality.yaml` can say, as values. Reading the file is the command line's job.
