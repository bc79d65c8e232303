# The tests use a repository of AMD's names on loopback. This asks the real one, for whichever release is newest.
name: Newest ROCm

on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  example:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      KITPIN_NO_SYNC: "1"
    defaults:
      run:
        working-directory: examples/hip-protobuf
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --path ../..
      - run: kitpin install rocm@latest --profile minimal --component hipblas --gpu gfx1100 --yes
      - run: kitpin info rocm && kitpin doctor
      - run: kitpin run -- cmake --preset kitpin && kitpin run -- cmake --build --preset kitpin
      - run: kitpin run -- ctest --preset kitpin && kitpin verify
