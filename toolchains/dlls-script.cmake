# The part of dlls.cmake that runs during the build, before each program is linked.
#
# HIP's DLLs are large, so a build folder has one copy of each, in COPIES, and every program's FOLDER a hard link to that.
# A link into the store would let a project's own copy step write to it.

cmake_policy(VERSION 3.25...4.4)

set(dlls ${_KITPIN_HIP_DLLS})
set(is_dynamic OFF)
if(KITPIN_MSVC_RUNTIME STREQUAL "dynamic")
  set(is_dynamic ON)
endif()
# HIP's DLLs use the release runtime in every configuration.
if(HAS_OWN_RUNTIME OR _KITPIN_HIP_DLLS OR (is_dynamic AND NOT IS_DEBUG))
  list(APPEND dlls ${RELEASE_DLLS})
endif()
if(HAS_OWN_RUNTIME OR (is_dynamic AND IS_DEBUG))
  list(APPEND dlls ${DEBUG_DLLS})
endif()

function(_kitpin_stamp out path)
  set(${out} "" PARENT_SCOPE)
  if(EXISTS "${path}")
    file(SIZE "${path}" size)
    file(TIMESTAMP "${path}" time UTC)
    set(${out} "${size} ${time}" PARENT_SCOPE)
  endif()
endfunction()

# Programs of one folder are linked at the same time.
file(LOCK "${COPIES}" DIRECTORY)
file(MAKE_DIRECTORY "${FOLDER}")
foreach(dll IN LISTS dlls)
  cmake_path(GET dll FILENAME name)
  file(COPY "${dll}" DESTINATION "${COPIES}" NO_SOURCE_PERMISSIONS)
  _kitpin_stamp(wanted "${COPIES}/${name}")
  _kitpin_stamp(present "${FOLDER}/${name}")
  if(NOT present STREQUAL wanted)
    file(CREATE_LINK "${COPIES}/${name}" "${FOLDER}/${name}" RESULT result)
    if(NOT result EQUAL 0)
      file(COPY "${COPIES}/${name}" DESTINATION "${FOLDER}")
    endif()
  endif()
endforeach()
