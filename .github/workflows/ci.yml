name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-latest
    # The stand-in Windows sysroot is made from this release's wine.
    container:
      image: rust:1.95-bookworm
      # Some tests lay other files over /usr, in a mount of their own.
      options: --privileged
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup component add clippy rustfmt && apt-get update -qq
      - run: .ci/run

  action:
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: examples/hip-protobuf
    steps:
      - uses: actions/checkout@v4
      - run: cargo run --locked -- lock
      - uses: ./
        with:
          working-directory: examples/hip-protobuf
      - run: cmake --preset kitpin && cmake --build --preset kitpin && ctest --preset kitpin
