# A ROCm library comes from the kit or from the user's own prefixes, never from another ROCm.
#
# Reads: KITPIN_ROCM_PREFIX, KITPIN_ROCM_OFFERS, KITPIN_ROCM_LIBRARIES, KITPIN_ROCM_RUNTIME_PACKAGES,
#        KITPIN_ROCM_IGNORED_PREFIX_MARKERS
# Sets:  CMAKE_IGNORE_PREFIX_PATH

# The runtime's packages are the kit's, whatever a _DIR or _ROOT says. A source build has neither, and its cache must show only the
# packages that it has asked for.
foreach(_kitpin_name IN LISTS KITPIN_ROCM_RUNTIME_PACKAGES)
  if(IS_DIRECTORY "${KITPIN_ROCM_PREFIX}/lib/cmake/${_kitpin_name}" AND EXISTS "${_KITPIN_FOLDER}/local.toml")
    set(${_kitpin_name}_DIR "${KITPIN_ROCM_PREFIX}/lib/cmake/${_kitpin_name}" CACHE PATH "ROCm, from kitpin" FORCE)
  endif()
endforeach()

# A prefix with HIP in it is left out whole, since any package from there would bring those headers along.
block(PROPAGATE CMAKE_IGNORE_PREFIX_PATH)
  get_property(named GLOBAL PROPERTY KITPIN_FOREIGN_ROCM)
  file(GLOB usual /opt/rocm*)
  cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST listed)
  file(REAL_PATH "${KITPIN_ROCM_PREFIX}" own)
  foreach(folder IN LISTS named usual listed CMAKE_PREFIX_PATH)
    foreach(marker IN LISTS KITPIN_ROCM_IGNORED_PREFIX_MARKERS)
      if(folder AND (folder IN_LIST usual OR EXISTS "${folder}/${marker}"))
        file(REAL_PATH "${folder}" real)
        if(NOT real STREQUAL own AND NOT real STREQUAL "/usr")
          _kitpin_append(CMAKE_IGNORE_PREFIX_PATH "${folder}")
        endif()
      endif()
    endforeach()
  endforeach()
endblock()

if(_KITPIN_IN_TRY_COMPILE)
  return()
endif()

# These stand-in packages say how to get a library. They come after the kit and the user's CMAKE_PREFIX_PATH, and before a
# project's hints and the system's folders.
set(_kitpin_folder "${CMAKE_BINARY_DIR}/CMakeFiles/kitpin-missing")
_kitpin_environment_path(append CMAKE_PREFIX_PATH "${_kitpin_folder}")
if(KITPIN_TOOL_SYSROOT)
  _kitpin_append(CMAKE_FIND_ROOT_PATH "${_kitpin_folder}")
endif()

block()
  foreach(name IN LISTS KITPIN_ROCM_LIBRARIES KITPIN_ROCM_OFFERS)
    _kitpin_remedy(remedy ${name})
    file(CONFIGURE OUTPUT "${_kitpin_folder}/${name}-config.cmake" @ONLY CONTENT [[
set(${CMAKE_FIND_PACKAGE_NAME}_FOUND FALSE)
set(${CMAKE_FIND_PACKAGE_NAME}_NOT_FOUND_MESSAGE " @remedy@")
set(${CMAKE_FIND_PACKAGE_NAME}_DIR ${CMAKE_FIND_PACKAGE_NAME}_DIR-NOTFOUND CACHE PATH "" FORCE)
]])
    file(CONFIGURE OUTPUT "${_kitpin_folder}/${name}-config-version.cmake" CONTENT [[
set(PACKAGE_VERSION_COMPATIBLE TRUE)
set(PACKAGE_VERSION_EXACT TRUE)
]])
  endforeach()
endblock()
