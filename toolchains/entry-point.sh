# shellcheck shell=sh disable=SC2154
# What the entry points in bin/ do. src/kit/entry/launcher.rs does the same on Windows.
#
# Reads: kitpin_tools, this folder; the values above; KITPIN_BUILD_GPUS, which the toolchain file sets
# All names start with kitpin_, since a plain one could be a variable that the user has exported.

kitpin_gpus=${KITPIN_BUILD_GPUS:-$kitpin_gpus}
kitpin_previous='' kitpin_language=none
kitpin_has_input='' kitpin_has_hip='' kitpin_has_gpus='' kitpin_has_link_input='' kitpin_stops_early=''
kitpin_is_foreign='' kitpin_takes_no_more='' kitpin_is_static='' kitpin_has_parallel_jobs=''

# Notes what a command line asks for.
kitpin_scan() {
  for kitpin_word do
    case $kitpin_previous in
      -x) kitpin_language=$kitpin_word kitpin_word='' ;;
      -target) kitpin_scan_word "--target=$kitpin_word" ;;
      -[oDILU] | -M[FJQT] | -X* | -mllvm | -include | -include-pch | -imacros | -idirafter | -iquote | -isystem)
        kitpin_word=''
        ;;
      *) kitpin_scan_word "$kitpin_word" ;;
    esac
    kitpin_previous=$kitpin_word
  done
}

kitpin_scan_word() {
  case $1 in
    @*) kitpin_scan_file "${1#@}" ;;
    -x?*) kitpin_language=${1#-x} ;;
    -[cESM] | -MM | -fsyntax-only | --precompile | --analyze | --genco) kitpin_stops_early=yes ;;
    --offload-arch=* | [-/]clang:--offload-arch=* | --cuda-gpu-arch=*) kitpin_has_gpus=yes ;;
    --hip-link) kitpin_has_hip=yes ;;
    -static | -static-pie | -r) kitpin_is_static=yes ;;
    -parallel-jobs=*) kitpin_has_parallel_jobs=yes ;;
    --target=*"$kitpin_system"*) ;;
    --target=* | -cc1* | --driver-mode=* | --no-default-config) kitpin_is_foreign=yes ;;
    --) kitpin_takes_no_more=yes ;;
    -?*) ;;
    *) kitpin_scan_input "$1" ;;
  esac
}

kitpin_scan_file() {
  [ -f "$1" ] || return 0
  set -f
  # shellcheck disable=SC2046 # The file's words are wanted one by one.
  kitpin_scan $(tr -d "\"'\r" <"$1")
  set +f
}

kitpin_scan_input() {
  kitpin_has_input=yes
  case $kitpin_language:$1 in
    hip* | none:*.hip) kitpin_has_hip=yes kitpin_has_link_input=yes ;;
    *-header:* | none:*.h | none:*.hh | none:*.hpp | none:*.hxx) ;;
    *) kitpin_has_link_input=yes ;;
  esac
}

kitpin_links() {
  [ "$kitpin_has_link_input" ] && [ ! "$kitpin_stops_early" ]
}

# PROGRAM ARGUMENT...: becomes the program. The kit's folders follow the user's own, and precede the environment's and
# the system's.
kitpin_hand_over() {
  kitpin_program=$1
  shift
  # Only AMD's builds of clang have this option, which changes nothing but the time taken.
  if [ "$kitpin_has_parallel_jobs" ] && ! "$kitpin_real_clang" -parallel-jobs=1 -E - </dev/null >/dev/null 2>&1; then
    for kitpin_word do
      shift
      case $kitpin_word in -parallel-jobs=*) ;; *) set -- "$@" "$kitpin_word" ;; esac
    done
  fi
  [ "$kitpin_has_input" ] || exec "$kitpin_program" "$@"
  [ "$kitpin_system" != windows ] || kitpin_launch "$kitpin_program" "$@"

  kitpin_more=$kitpin_header_flags
  if kitpin_links; then
    kitpin_more="$kitpin_more $kitpin_library_flags"
    [ "$kitpin_is_static" ] || kitpin_more="$kitpin_more $kitpin_rpath_flags"
  fi
  kitpin_more="--start-no-unused-arguments $kitpin_more --end-no-unused-arguments"
  if [ "$kitpin_takes_no_more" ]; then
    eval "set -- $kitpin_more \"\$@\""
  else
    eval "set -- \"\$@\" $kitpin_more"
  fi
  kitpin_launch "$kitpin_program" "$@"
}

kitpin_launch() {
  [ ! "$kitpin_launcher" ] || set -- "$kitpin_tools/../$kitpin_launcher" -- "$@"
  exec "$@"
}

# STYLE PROGRAM ARGUMENT..., where the style is gnu or cl.
kitpin_compile() {
  kitpin_style=$1 kitpin_program=$2
  shift 2
  kitpin_scan "$@"
  [ ! "$kitpin_is_foreign" ] || exec "$kitpin_program" "$@"
  if [ "$kitpin_has_hip" ] && [ "$kitpin_gpus" ]; then
    [ "$kitpin_has_gpus" ] || set -- "--offload-arch=$kitpin_gpus" "$@"
    set -- "--config=$kitpin_tools/$kitpin_style-hip.cfg" "$@"
  fi
  ! kitpin_links || set -- "--config=$kitpin_tools/$kitpin_style-link.cfg" "$@"
  kitpin_hand_over "$kitpin_program" "--config=$kitpin_tools/$kitpin_style.cfg" "$@"
}

# HIP's own tools read variables. Where this kit is active they are set, and a change to one is the user's wish.
kitpin_set_hip_variables() {
  # shellcheck disable=SC3013 # Every sh in use has -ef.
  if [ ! "${CMAKE_TOOLCHAIN_FILE-}" -ef "$kitpin_tools/../toolchain.cmake" ]; then
    unset HIP_LIB_PATH HIP_ROCCLR_HOME DEVICE_LIB_PATH
    eval "export $kitpin_hip_variables"
  fi
  [ ! "${KITPIN_BUILD_GPUS-}" ] || export HCC_AMDGPU_TARGET="$kitpin_gpus"
}

kitpin_clang() { kitpin_compile gnu "$@"; }

kitpin_clang_cl() { kitpin_compile cl "$@"; }

kitpin_hipcc() {
  kitpin_program=$1
  shift
  kitpin_set_hip_variables
  kitpin_scan "$@"
  ! kitpin_links || set -- "--config=$kitpin_tools/gnu-link.cfg" "$@"
  [ ! "$kitpin_has_input" ] || set -- "--config=$kitpin_tools/gnu.cfg" "$@"
  kitpin_hand_over "$kitpin_program" "$@"
}

# Projects split the version at its hyphen, which an older compact kit's answer lacks.
kitpin_hipconfig() {
  kitpin_set_hip_variables
  case $#:${2-} in 2:-v | 2:--version) ;; *) exec "$@" ;; esac
  kitpin_version=$("$@") || exit
  case $kitpin_version in
    *-*) printf %s "$kitpin_version" ;;
    *) printf %s "$kitpin_version-0" ;;
  esac
}

# A build that asks for this machine's GPUs wants to know what to compile for. Anyone else gets ROCm's own answer.
kitpin_gpu_list() {
  kitpin_set_hip_variables
  [ "${KITPIN_BUILD_GPUS-}" ] || [ ! "$1" ] || exec "$@"
  IFS=,
  for kitpin_word in $kitpin_gpus; do echo "$kitpin_word"; done
}

# gfx000 stands for the CPU.
kitpin_agent_list() {
  kitpin_set_hip_variables
  [ "${KITPIN_BUILD_GPUS-}" ] || [ ! "$1" ] || exec "$@"
  case $* in *" -t GPU"* | *" -name"*) ;; *) echo gfx000 ;; esac
  kitpin_gpu_list ''
}
