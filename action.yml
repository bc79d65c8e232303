name: kitpin
description: Installs a project's locked kit, caches it by the lock, and activates it for the job's next steps

inputs:
  working-directory:
    description: The folder that holds kitpin.toml
    default: .
  kit:
    description: A named kit, which is also KITPIN_KIT in the next steps. Without one, it is the job's KITPIN_KIT or the default kit
    default: ""
  install:
    description: "`kit` installs and activates that kit, `all-kits` installs every kit of this host and activates none, and `nothing` sets up only kitpin"
    default: kit
  push:
    description: Whether to upload the source builds that the build cache in KITPIN_BUILD_CACHE lacks
    default: "false"
  accept-license:
    description: Licences that you accept, such as msvc
    default: ""
  release:
    description: The address or folder of a kitpin release. Without one, kitpin is built from this action's checkout. Either must meet the project's requires-kitpin
    default: ""
  cache:
    description: Whether to cache the installed prefixes
    default: "true"

outputs:
  toolchain:
    description: The toolchain file's path
    value: ${{ steps.install.outputs.toolchain }}
  preset:
    description: The kit's CMake preset, to which -debug or -release can be added
    value: ${{ steps.install.outputs.preset }}
  kits:
    description: The names of the project's kits for this host, as a JSON list for a matrix
    value: ${{ steps.install.outputs.kits }}

runs:
  using: composite
  steps:
    - name: Choose the folders and the cache keys
      id: setup
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        KIT: ${{ inputs.kit }}
        INSTALL: ${{ inputs.install }}
      run: |
        digest() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c1-32; }
        case $INSTALL in
          kit | all-kits | nothing) ;;
          *) echo "::error::The input 'install' is kit, all-kits or nothing, not '$INSTALL'."; exit 1 ;;
        esac
        # One kitpin.toml may serve the projects in several folders below it.
        while [ ! -f kitpin.toml ] && [ "$PWD" != "$(cd .. && pwd)" ]; do cd ..; done
        test -f kitpin.lock || { echo "::error::There is no kitpin.lock here. Run 'kitpin lock' and commit it."; exit 1; }
        {
          echo "home=${KITPIN_HOME:-$RUNNER_TEMP/kitpin}"
          echo "kit=${KIT:-${KITPIN_KIT:-default}}"
          echo "bin=$RUNNER_TEMP/kitpin-bin"
          echo "lock=$(digest <kitpin.lock)"
          echo "source=$(cd "$GITHUB_ACTION_PATH" && find .cargo Cargo.* build.rs data docs/*.json manifests src starter toolchains -type f | sort | xargs cat | digest)"
        } >>"$GITHUB_OUTPUT"

    - name: Cache the kitpin that is built here
      id: program
      if: inputs.release == ''
      uses: actions/cache@v4
      with:
        path: ${{ steps.setup.outputs.bin }}
        key: kitpin-program-${{ runner.os }}-${{ runner.arch }}-${{ steps.setup.outputs.source }}

    - name: Install kitpin
      if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      env:
        KITPIN_RELEASE: ${{ inputs.release }}
        KITPIN_BIN_DIR: ${{ steps.setup.outputs.bin }}
        PROJECT: ${{ inputs.working-directory }}
      run: |
        if [ "$RUNNER_OS" = Windows ]; then
          powershell -NoProfile -ExecutionPolicy Bypass -File "$GITHUB_ACTION_PATH/install.ps1" --only-kitpin -C "$PROJECT"
        else
          sh "$GITHUB_ACTION_PATH/install.sh" --only-kitpin -C "$PROJECT"
        fi

    - name: Cache the prefixes
      if: inputs.cache == 'true' && inputs.install != 'nothing'
      uses: actions/cache@v4
      with:
        path: ${{ steps.setup.outputs.home }}/prefixes
        key: kitpin-${{ runner.os }}-${{ runner.arch }}-${{ inputs.install }}-${{ steps.setup.outputs.kit }}-${{ steps.setup.outputs.lock }}

    - name: Install and activate the kit
      id: install
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        KITPIN_HOME: ${{ steps.setup.outputs.home }}
        KITPIN_NO_SYNC: "1"
        BIN: ${{ steps.setup.outputs.bin }}
        KIT: ${{ steps.setup.outputs.kit }}
        NAMED_KIT: ${{ inputs.kit }}
        INSTALL: ${{ inputs.install }}
        PUSH: ${{ inputs.push }}
        LICENSES: ${{ inputs.accept-license }}
      run: |
        kits=$("$BIN/kitpin" kit list | awk '!/not for this host/ { printf "%s\"%s\"", comma, $1; comma = "," }')
        echo "kits=[$kits]" >>"$GITHUB_OUTPUT"
        flags=(--locked --yes ${LICENSES:+--accept-license "$LICENSES"})
        if [ "$PUSH" = true ]; then flags+=(--push); fi
        if [ "$INSTALL" = all-kits ]; then
          "$BIN/kitpin" install --all-kits "${flags[@]}"
        elif [ "$INSTALL" = kit ]; then
          "$BIN/kitpin" install --kit "$KIT" "${flags[@]}"
          "$BIN/kitpin" env --kit "$KIT" --shell github
          echo "toolchain=$("$BIN/kitpin" path --kit "$KIT")" >>"$GITHUB_OUTPUT"
          if [ "$KIT" = default ]; then preset=kitpin; else preset=kitpin-$KIT; fi
          echo "preset=$preset" >>"$GITHUB_OUTPUT"
        fi
        if [ -n "$NAMED_KIT" ]; then echo "KITPIN_KIT=$NAMED_KIT" >>"$GITHUB_ENV"; fi
        echo "$BIN" >>"$GITHUB_PATH"
        echo "KITPIN_HOME=$KITPIN_HOME" >>"$GITHUB_ENV"
