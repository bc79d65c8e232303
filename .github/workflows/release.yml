# Builds the archives that install.sh and install.ps1 fetch, and drafts a release of them.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ${{ matrix.runner }}
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-latest }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-latest }
          - { target: aarch64-apple-darwin, runner: macos-latest }
          - { target: x86_64-pc-windows-msvc, runner: windows-latest }
          - { target: aarch64-pc-windows-msvc, runner: windows-11-arm }
    env:
      TARGET: ${{ matrix.target }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -y musl-tools && echo TARGET_CC=musl-gcc >>"$GITHUB_ENV"
      - if: runner.os != 'macOS'
        run: echo 'RUSTFLAGS=-C target-feature=+crt-static' >>"$GITHUB_ENV"
      - run: rustup update stable && rustup target add "$TARGET" && cargo build --release --locked --target "$TARGET"
      - name: Pack
        run: |
          mkdir dist
          cp LICENSE "target/$TARGET/release/"
          cd "target/$TARGET/release"
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "../../../dist/kitpin-$TARGET.zip" kitpin.exe LICENSE
          else
            tar -czf "../../../dist/kitpin-$TARGET.tar.gz" kitpin LICENSE
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd dist && sha256sum kitpin-* >SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes dist/* install.sh install.ps1
