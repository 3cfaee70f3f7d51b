//! What keeps a job out of the runner, and two jobs out of one group.
