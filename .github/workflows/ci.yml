name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      # For apptainer, which Debian does not have.
      - uses: mamba-org/setup-micromamba@v2
      - name: Let the pools' jobs start containers
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Lint and test
        run: |
          sudo chown -R root: .
          sudo env "PATH=$PATH" "RUSTUP_HOME=$HOME/.rustup" .ci/run
      - name: Pack the runs that failed
        if: failure()
        run: sudo tar czf /tmp/failed-runs.tar.gz -C target/tmp pool
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: failed-runs
          path: /tmp/failed-runs.tar.gz
