name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - name: Build and test a static binary
        run: |
          rustup target add "$TARGET"
          cargo test --locked --release --target "$TARGET"
          cargo build --locked --release --target "$TARGET"
      - name: Pack it
        run: |
          program=target/$TARGET/release/condor-locality
          file "$program" | grep -E 'static(ally|-pie) linked'
          test "$("$program" --version)" = "condor-locality ${GITHUB_REF_NAME#v}"
          name=condor-locality-$GITHUB_REF_NAME-$TARGET
          mkdir "$name"
          cp -r "$program" LICENSE README.md completions docs examples man schema "$name"
          tar czf "$name.tar.gz" "$name"
          sha256sum "$name.tar.gz" >"$name.tar.gz.sha256"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: condor-locality-*.tar.gz*

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*.tar.gz*
        env:
          GH_TOKEN: ${{ github.token }}
