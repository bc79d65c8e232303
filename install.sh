#!/bin/sh
# Installs kitpin for this user, without root, and hands its other arguments to `kitpin install`.
# All is in functions and the last line starts them, so a download that is cut short does nothing.
set -eu

usage() {
  cat <<'TEXT'
usage: install.sh [--bin-dir DIR] [--add-to-path] [--only-kitpin] [ARGUMENTS OF `kitpin install`]
       install.sh [--bin-dir DIR] --uninstall

  --bin-dir DIR   where kitpin goes (KITPIN_BIN_DIR; the default is ~/.local/bin)
  --add-to-path   add that folder to PATH in your shell's profile
  --only-kitpin   install kitpin and start nothing
  --uninstall     remove kitpin, and the line that --add-to-path wrote

From a checkout it builds kitpin. With KITPIN_RELEASE set to a release's address or folder, it fetches the binary
for this machine and checks its digest. With no arguments for kitpin, it starts the guided installer.
In a project, or with -C DIR, it installs only a kitpin that the project's `requires-kitpin` admits.
TEXT
}

say() { printf '%s\n' "$*" >&2; }
die() {
  printf 'error: %s\n\nhint: %s\n' "$1" "$2" >&2
  exit 1
}
has() { command -v "$1" >/dev/null 2>&1; }

# A word as it has to be typed.
quoted() {
  case $1 in
    '' | *[!A-Za-z0-9/._+=:,@-]*) printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")" ;;
    *) printf %s "$1" ;;
  esac
}

build() {
  has cargo || die "building kitpin needs Rust, and \`cargo\` is not on PATH" "install Rust with rustup, or set KITPIN_RELEASE"
  has "${CC:-cc}" || die "building kitpin needs a C compiler, and \`${CC:-cc}\` is not on PATH" "install gcc or clang"
  needed=$(sed -n 's/^rust-version = "1\.\([0-9]*\).*/\1/p' "$1/Cargo.toml")
  found=$(cargo --version | cut -d. -f2)
  [ "$found" -ge "$needed" ] || die "building kitpin needs Rust 1.$needed, and this is 1.$found" "run \`rustup update\`"
  target=${CARGO_TARGET_DIR:-$1/target}
  cargo build --config "$1/.cargo/checkout.toml" --profile checkout --locked \
    --manifest-path "$1/Cargo.toml" --target-dir "$target" </dev/null ||
    die "kitpin did not build" "the compiler's message is above"
  binary=$target/checkout/kitpin
}

# Copies the release's file $1 into the scratch folder. The address may hold a password, so no message shows it.
get() {
  case $KITPIN_RELEASE in
    *://*)
      if has curl; then
        curl --fail --silent --show-error --location --retry 3 --netrc-optional --output "$scratch/$1" "${KITPIN_RELEASE%/}/$1"
      elif has wget; then
        wget --quiet --output-document "$scratch/$1" "${KITPIN_RELEASE%/}/$1"
      else
        die "fetching kitpin needs curl or wget" "install one, or set KITPIN_RELEASE to a folder"
      fi
      ;;
    *) cp "$KITPIN_RELEASE/$1" "$scratch/$1" ;;
  esac || die "cannot get \`$1\` from the release" "check KITPIN_RELEASE"
}

fetch() {
  case $(uname -s) in
    Linux) system=unknown-linux-musl ;;
    Darwin) system=apple-darwin ;;
    *) die "this script knows Linux and macOS, not $(uname -s)" "on Windows, use install.ps1" ;;
  esac
  archive=kitpin-$(uname -m | sed 's/^arm64$/aarch64/; s/^amd64$/x86_64/')-$system.tar.gz
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  get SHA256SUMS
  get "$archive"
  expected=$(tr -d '\r' <"$scratch/SHA256SUMS" | awk -v name="$archive" '$2 == name || $2 == "*" name { print tolower($1) }')
  found=$(if has sha256sum; then sha256sum; else shasum -a 256; fi <"$scratch/$archive" | cut -d' ' -f1)
  if [ -z "$found" ] || [ "$found" != "$expected" ]; then
    die "\`$archive\` has the SHA-256 $found, and SHA256SUMS says ${expected:-nothing}" "nothing was installed; check KITPIN_RELEASE"
  fi
  tar -xzf "$scratch/$archive" -C "$scratch" kitpin
  binary=$scratch/kitpin
}

# Succeeds unless the project at or above the folder $2 has a `requires-kitpin` that rules out the program $1. A kitpin
# that is too old to know that key does not know the command either.
suits_project() {
  folder=$(CDPATH='' cd -P -- "$2" 2>/dev/null && pwd) || return 0
  while [ ! -f "$folder/kitpin.toml" ]; do
    [ -n "$folder" ] || return 0
    folder=${folder%/*}
  done
  # The bytes that go are those of UTF-16 and of a byte order mark.
  requirement=$(LC_ALL=C tr -d '\000\r\200-\377' <"$folder/kitpin.toml" | grep "^[[:space:]\"']*requires-kitpin") || return 0
  "$1" -C "$folder/" check-version 2>/dev/null
}

mark='# added by the kitpin installer'
fish_profile=${XDG_CONFIG_HOME:-${HOME-}/.config}/fish/conf.d/kitpin.fish

# Takes out the lines that this script has added, and no others.
forget_path() {
  for profile in "$HOME/.profile" "$HOME/.bashrc" "${ZDOTDIR:-$HOME}/.zshrc" "$fish_profile"; do
    grep -qsF "$mark" "$profile" || continue
    # It is written in place, since a profile is often a link, so a copy stays until that has succeeded. In another
    # locale, grep would drop the lines whose bytes are not valid there.
    copy=$profile.before-kitpin.$$
    cp "$profile" "$copy" || die "cannot save a copy of $profile" "free some space; the profile is as it was"
    LC_ALL=C grep -avF "$mark" "$copy" >"$profile" || [ $? -eq 1 ] || die "cannot write $profile" "its text is in $copy"
    rm "$copy"
  done
  [ -s "$fish_profile" ] || rm -f "$fish_profile"
}

add_to_path() {
  forget_path
  line="export PATH=$(quoted "$bin"):\"\$PATH\""
  case ${SHELL-} in
    */fish) profile=$fish_profile line="fish_add_path --global $(quoted "$bin")" ;;
    */zsh) profile=${ZDOTDIR:-$HOME}/.zshrc ;;
    */bash) profile=$HOME/.bashrc ;;
    *) profile=$HOME/.profile ;;
  esac
  mkdir -p "${profile%/*}"
  [ ! -s "$profile" ] || [ -z "$(tail -c 1 "$profile")" ] || echo >>"$profile"
  printf '%s %s\n' "$line" "$mark" >>"$profile"
  say "Added $bin to PATH in $profile, for new shells."
}

main() {
  bin=${KITPIN_BIN_DIR:-${HOME:?set HOME or KITPIN_BIN_DIR}/.local/bin}
  wants_path='' only_kitpin='' uninstall='' previous='' project=. last=''
  for argument do
    shift
    case $last,$argument in
      -C,*) project=$argument ;;
      *,-C?*) project=${argument#-C} project=${project#=} ;;
    esac
    last=$argument
    case $previous$argument in
      --bin-dir) previous=--bin-dir= ;;
      --bin-dir=*) bin=$previous$argument bin=${bin#--bin-dir=} previous='' ;;
      --add-to-path) wants_path=yes ;;
      --only-kitpin) only_kitpin=yes ;;
      --uninstall) uninstall=yes ;;
      -h | --help) usage && return ;;
      *) set -- "$@" "$argument" ;;
    esac
  done
  [ -z "$previous" ] || { usage >&2 && exit 2; }
  case $bin in /*) ;; *) bin=$PWD/$bin ;; esac

  if [ -n "$uninstall" ]; then
    rm -f "$bin/kitpin"
    forget_path
    say "Removed $bin/kitpin. Installed packages stay in KITPIN_HOME (${KITPIN_HOME:-kitpin in your data folder}); delete it to free their space."
    return
  fi

  checkout=$(dirname -- "$0")
  if [ -n "${KITPIN_RELEASE-}" ]; then
    fetch
  elif [ -f "$0" ] && grep -qs '^name = "kitpin"' "$checkout/Cargo.toml"; then
    build "$checkout"
  else
    die "there is neither a checkout to build nor a release to fetch" "run ./install.sh in a checkout, or set KITPIN_RELEASE to a release's address or folder"
  fi
  # Through a rename, since a running kitpin cannot be overwritten.
  new=$bin/.kitpin.$$
  { mkdir -p "$bin" && cp "$binary" "$new" && chmod 755 "$new"; } || die "cannot write to $bin" "choose another folder with --bin-dir"
  if ! suits_project "$new" "$project"; then
    version=$("$new" --version) || version='this kitpin'
    rm -f "$new"
    die "$version does not meet \`$requirement\` in $folder/kitpin.toml" "nothing was installed; take a release (KITPIN_RELEASE) or a checkout that does"
  fi
  mv -f "$new" "$bin/kitpin" || die "cannot write to $bin" "choose another folder with --bin-dir"
  say "Installed $("$bin/kitpin" --version) as $bin/kitpin"
  if [ -n "$wants_path" ]; then
    add_to_path
  elif [ "$(command -v kitpin)" != "$bin/kitpin" ]; then
    say "That folder is not first on PATH; --add-to-path puts it there."
  fi
  [ -z "$only_kitpin" ] || return 0

  # When the script itself comes through a pipe, answers come from the terminal.
  input=/dev/null
  if [ -t 2 ] && (: </dev/tty) 2>/dev/null; then input=/dev/tty; fi
  case "$*" in
    '') if [ $input = /dev/tty ]; then "$bin/kitpin" <$input; else say "Next: $(quoted "$bin/kitpin") --help"; fi ;;
    -y | --yes) if [ -f kitpin.toml ]; then "$bin/kitpin" install --yes <$input; fi ;;
    *) "$bin/kitpin" install "$@" <$input ;;
  esac
}

main "$@"
