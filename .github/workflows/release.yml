# A tag vX.Y.Z makes a draft release. Run by hand, this only builds its files.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
env:
  RUSTUP_TOOLCHAIN: 1.95.0
jobs:
  dependencies:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - run: cargo install --locked cargo-deny
      - run: cargo deny --locked check
  archive:
    strategy:
      matrix:
        # gatec-controller needs the C library that it was built with, so Linux is the oldest on offer.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - run: cargo build --locked --release --package gatec --package gatec-controller
      - run: release/package.sh dist archive target/release
      - run: release/try.sh dist/*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: archive-${{ matrix.runner }}
          path: dist
  release:
    needs: [dependencies, archive]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v5
        with: {pattern: archive-*, merge-multiple: true, path: dist}
      - run: for part in plugin chart checksums; do release/package.sh dist "$part"; done
      - uses: actions/upload-artifact@v4
        with: {name: release, path: dist}
      - if: github.ref_type == 'tag'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          [ -f "dist/gatec-${GITHUB_REF_NAME#v}.tgz" ] || { echo "::error::The tag is not Cargo.toml's version." && exit 1; }
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." dist/*
