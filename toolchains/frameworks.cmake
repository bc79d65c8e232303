# Gives the GPU targets to frameworks that read them from a variable of their own, unless the user has set that.
#
# Reads: GPU_TARGETS, as gpu-targets.cmake has left it; KITPIN_GPU_VARIABLES_WITH_COMMAS and _WITH_SEMICOLONS

if(_KITPIN_IN_TRY_COMPILE OR NOT _KITPIN_FIRST_TIME)
  return()
endif()

# A value that kitpin put into the cache follows the kit. Any other is the user's.
function(_kitpin_offer_in_cache name value)
  if(NOT DEFINED CACHE{${name}} OR "$CACHE{${name}}" STREQUAL "$CACHE{KITPIN_OFFERED_${name}}")
    set(${name} "${value}" CACHE STRING "GPU targets, from kitpin" FORCE)
    set(KITPIN_OFFERED_${name} "${value}" CACHE INTERNAL "")
    mark_as_advanced(${name})
  endif()
endfunction()

# Activation sets the kit's own list, which a build folder may have replaced.
function(_kitpin_offer_in_environment separator)
  list(JOIN KITPIN_GPU_TARGETS "${separator}" kits)
  list(JOIN GPU_TARGETS "${separator}" folders)
  foreach(name IN LISTS ARGN)
    if(NOT DEFINED ENV{${name}} OR "$ENV{${name}}" STREQUAL kits)
      _kitpin_for_commands(${name} "${folders}")
    endif()
  endforeach()
  return(PROPAGATE _KITPIN_COMMAND_VARIABLES)
endfunction()

# Kokkos has an option for each target, and builds for one.
function(_kitpin_offer_to_kokkos)
  get_cmake_property(names CACHE_VARIABLES)
  list(FILTER names INCLUDE REGEX "^Kokkos_ARCH_(AMD_GFX|VEGA|NAVI)")
  list(REMOVE_ITEM names "$CACHE{KITPIN_OFFERED_TO_KOKKOS}")
  if(DEFINED CACHE{KITPIN_OFFERED_TO_KOKKOS})
    unset($CACHE{KITPIN_OFFERED_TO_KOKKOS} CACHE)
    unset(KITPIN_OFFERED_TO_KOKKOS CACHE)
  endif()
  foreach(name IN LISTS names)
    if(${name})
      return()
    endif()
  endforeach()
  list(TRANSFORM GPU_TARGETS REPLACE ":.*" "" OUTPUT_VARIABLE processors)
  list(REMOVE_DUPLICATES processors)
  if(processors MATCHES ";")
    _kitpin_stop("Kokkos builds for one GPU target, and the kit has ${processors}. Choose one with -DGPU_TARGETS=.")
  endif()
  string(TOUPPER "${processors}" processor)
  set(Kokkos_ARCH_AMD_${processor} ON CACHE BOOL "GPU target, from kitpin" FORCE)
  set(KITPIN_OFFERED_TO_KOKKOS Kokkos_ARCH_AMD_${processor} CACHE INTERNAL "")
endfunction()

_kitpin_offer_in_environment("," ${KITPIN_GPU_VARIABLES_WITH_COMMAS})
_kitpin_offer_in_environment(";" ${KITPIN_GPU_VARIABLES_WITH_SEMICOLONS})
if("$ENV{AMREX_AMD_ARCH}" STREQUAL "$ENV{KITPIN_BUILD_GPUS}")
  _kitpin_offer_in_cache(AMReX_AMD_ARCH "${GPU_TARGETS}")
endif()
_kitpin_offer_in_cache(GMX_HIP_TARGET_ARCH "$ENV{KITPIN_BUILD_GPUS}")
# Where a project turns this on by itself, Kokkos asks rocm_agent_enumerator.
if(Kokkos_ENABLE_HIP)
  _kitpin_offer_to_kokkos()
endif()
