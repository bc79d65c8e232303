# What wine cannot prove: Microsoft's own headers and libraries, compilers that run on Windows, and PowerShell 5.1.
# Running it accepts Microsoft's licences, so it starts only by hand.
name: Real Windows

on:
  workflow_dispatch:

permissions:
  contents: read

env:
  KITPIN_HOME: C:\k

jobs:
  protobuf:
    runs-on: windows-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - { driver: cl, runtime: static, protobuf: "30", sysroot: msvc }
          - { driver: cl, runtime: dynamic, protobuf: "3.19", sysroot: "" }
          - { driver: cl, runtime: dynamic, protobuf: "21.12", sysroot: msvc }
          - { driver: gnu, runtime: static, protobuf: "29", sysroot: "" }
          - { driver: gnu, runtime: dynamic, protobuf: "31", sysroot: msvc }
          - { driver: cl, runtime: dynamic, protobuf: "33", sysroot: "" }
    steps:
      - uses: actions/checkout@v4
      - name: Install with Windows PowerShell 5.1
        shell: powershell
        run: >
          .\install.ps1 --bin-dir C:\bin -C tests\real-windows clang-cl@21 cmake ninja protobuf@${{ matrix.protobuf }}
          ${{ matrix.sysroot }} --driver ${{ matrix.driver }} --msvc-runtime ${{ matrix.runtime }} --accept-license msvc --yes
      - name: Build, run and audit each configuration
        shell: bash
        working-directory: tests/real-windows
        run: |
          /c/bin/kitpin doctor
          /c/bin/kitpin run -- cmake -B build -G 'Ninja Multi-Config'
          for configuration in Debug Release RelWithDebInfo; do
            /c/bin/kitpin run -- cmake --build build --config "$configuration"
            "build/$configuration/round-trip.exe"
          done
          /c/bin/kitpin audit build
          /c/bin/kitpin verify

  hip:
    runs-on: windows-latest
    strategy:
      fail-fast: false
      matrix:
        driver: [cl, gnu]
    defaults:
      run:
        shell: bash
        working-directory: tests/real-windows
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --path ../..
      - run: kitpin install rocm@10.1 clang-cl@21 msvc cmake ninja --gpu gfx1100 --driver ${{ matrix.driver }} --accept-license msvc --yes
      - run: kitpin doctor && kitpin run -- cmake --preset kitpin && kitpin run -- cmake --build build && kitpin audit build
