- id: condor-locality-lint
  name: lint HTCondor DAGs
  description: Finds mistakes in DAGMan workflows, their submit files and their data flow.
  language: rust
  entry: condor-locality lint
  args: ["."]
  # A change to any file can break a DAG that did not change.
  pass_filenames: false
  always_run: true
