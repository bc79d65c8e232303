# The tests of every change take only some releases of each matrix. This takes them all, and the largest source builds.
name: All releases

on:
  schedule:
    - cron: "41 3 * * 0"
  workflow_dispatch:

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
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update -qq
      - run: scripts/test --all
