# What find_package(hip) loads: the kit's own package. find_package(HIP) gets FindHIP's macros as well.
#
# Reads: _KITPIN_HIP_PACKAGE, the folder of HIP's package

# A project's own Find module comes first, as it would without kitpin. One that lies in another ROCm does not count.
set(_kitpin_hip_module "")
foreach(_kitpin_folder IN LISTS CMAKE_MODULE_PATH)
  if(NOT _kitpin_hip_module AND EXISTS "${_kitpin_folder}/Find${CMAKE_FIND_PACKAGE_NAME}.cmake"
      AND NOT EXISTS "${_kitpin_folder}/hip-config.cmake" AND NOT EXISTS "${_kitpin_folder}/../bin/hipconfig")
    set(_kitpin_hip_module "${_kitpin_folder}/Find${CMAKE_FIND_PACKAGE_NAME}.cmake")
  endif()
endforeach()
set(_kitpin_is_projects_module "${_kitpin_hip_module}")
if(NOT _kitpin_hip_module AND CMAKE_FIND_PACKAGE_NAME STREQUAL "HIP" AND EXISTS "${_KITPIN_HIP_PACKAGE}/FindHIP.cmake")
  set(_kitpin_hip_module "${_KITPIN_HIP_PACKAGE}/FindHIP.cmake")
endif()

# The module may ask for the package in turn.
if(_kitpin_hip_module AND NOT _KITPIN_IN_HIP_MODULE)
  # FindHIP is older than CMake's HIP language, and replaces that language's rules and flags.
  set(_kitpin_hip_variables "")
  if(CMAKE_HIP_COMPILER_LOADED)
    get_directory_property(_kitpin_hip_variables VARIABLES)
    list(FILTER _kitpin_hip_variables INCLUDE REGEX "^CMAKE_(SHARED_LIBRARY_.*)?HIP_")
  endif()
  foreach(_kitpin_name IN LISTS _kitpin_hip_variables)
    set(_kitpin_kept_${_kitpin_name} "${${_kitpin_name}}")
  endforeach()
  set(_KITPIN_IN_HIP_MODULE ON)
  include("${_kitpin_hip_module}")
  unset(_KITPIN_IN_HIP_MODULE)
  foreach(_kitpin_name IN LISTS _kitpin_hip_variables)
    if(NOT "${${_kitpin_name}}" STREQUAL "${_kitpin_kept_${_kitpin_name}}")
      set(${_kitpin_name} "${_kitpin_kept_${_kitpin_name}}")
    endif()
  endforeach()
  # A project's own module answers alone, since it may have set variables that HIP's package would stop at.
  if(TARGET hip::host OR NOT CMAKE_CXX_COMPILER_LOADED OR _kitpin_is_projects_module)
    return()
  endif()
endif()

if(NOT TARGET hip::device)
  cmake_language(DEFER CALL _kitpin_adjust_hip_device)
endif()
include("${_KITPIN_HIP_PACKAGE}/hip-config.cmake")
set(${CMAKE_FIND_PACKAGE_NAME}_DIR "${_KITPIN_HIP_PACKAGE}")
foreach(_kitpin_name IN ITEMS HIPCC_EXECUTABLE HIPCONFIG_EXECUTABLE)
  if(DEFINED CACHE{HIP_${_kitpin_name}})
    set(HIP_${_kitpin_name} "$CACHE{HIP_${_kitpin_name}}")
    set(hip_${_kitpin_name} "$CACHE{HIP_${_kitpin_name}}")
  endif()
endforeach()
