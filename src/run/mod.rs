//! What happens on the access point during and after a run: hooks, resume, learn.
