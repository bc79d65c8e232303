# What find_package(Protobuf) loads: protobuf's own package with abseil, the variables and functions of CMake's
# FindProtobuf module, and a protobuf::protoc of the same release that runs on the build machine.

cmake_policy(VERSION 3.25...4.4)

set(_kitpin_version "${KITPIN_PROTOBUF_VERSION}")
if(KITPIN_PROTOBUF_ALIASES)
  list(GET KITPIN_PROTOBUF_ALIASES 0 _kitpin_version)
endif()
# The version has been checked. What follows would check it again, knowing only one of its two numbers.
foreach(_kitpin_name IN ITEMS VERSION VERSION_EXACT VERSION_RANGE)
  unset(Protobuf_FIND_${_kitpin_name})
endforeach()
set(Protobuf_PROTOC_EXECUTABLE "${KITPIN_TOOL_PROTOC}")
set(FPHSA_NAME_MISMATCHED ON)

if(Protobuf_USE_STATIC_LIBS AND EXISTS "${KITPIN_PROTOBUF_PREFIX}/lib/libprotobuf.so")
  message(STATUS "kitpin: Protobuf_USE_STATIC_LIBS is set, but the kit's protobuf is shared; for a static one, run "
    "`kitpin install${KITPIN_KIT_FLAG} --from-source protobuf`")
endif()

set(_kitpin_config "")
foreach(_kitpin_folder IN ITEMS cmake lib/cmake/protobuf)
  if(EXISTS "${KITPIN_PROTOBUF_PREFIX}/${_kitpin_folder}/protobuf-config.cmake")
    set(_kitpin_config "${KITPIN_PROTOBUF_PREFIX}/${_kitpin_folder}/protobuf-config.cmake")
  endif()
endforeach()
if(_kitpin_config)
  foreach(_kitpin_name IN ITEMS absl utf8_range)
    if(EXISTS "${KITPIN_PROTOBUF_PREFIX}/lib/cmake/${_kitpin_name}")
      set(${_kitpin_name}_DIR "${KITPIN_PROTOBUF_PREFIX}/lib/cmake/${_kitpin_name}")
    endif()
  endforeach()
  # A project may have made the targets with CMake's own module.
  if(NOT TARGET protobuf::libprotobuf)
    include("${_kitpin_config}")
  endif()
  # For a project that hands this folder to another build.
  cmake_path(GET _kitpin_config PARENT_PATH ${CMAKE_FIND_PACKAGE_NAME}_DIR)
  include("${_KITPIN_MODULES}/protobuf-generate.cmake")
else()
  # An older prebuilt release has no package of its own. The module finds it, since its prefix is first.
  block(PROPAGATE Protobuf_FOUND)
    set(CMAKE_PREFIX_PATH "${KITPIN_PROTOBUF_PREFIX}")
    set(Protobuf_USE_STATIC_LIBS OFF)
    include("${CMAKE_ROOT}/Modules/FindProtobuf.cmake")
  endblock()
endif()
unset(FPHSA_NAME_MISMATCHED)

# A build for another machine exports no protoc.
if(NOT TARGET protobuf::protoc)
  add_executable(protobuf::protoc IMPORTED)
  set_property(TARGET protobuf::protoc PROPERTY IMPORTED_LOCATION "${KITPIN_TOOL_PROTOC}")
endif()

if(NOT DEFINED PROTOBUF_GENERATE_CPP_APPEND_PATH)
  set(PROTOBUF_GENERATE_CPP_APPEND_PATH TRUE)
endif()
# Targets and not files, so that abseil comes along.
foreach(_kitpin_pair IN ITEMS
    "FOUND;TRUE" "VERSION;${_kitpin_version}" "PROTOC_EXECUTABLE;${KITPIN_TOOL_PROTOC}"
    "INCLUDE_DIR;${KITPIN_PROTOBUF_PREFIX}/include" "INCLUDE_DIRS;${KITPIN_PROTOBUF_PREFIX}/include"
    "LIBRARY;protobuf::libprotobuf" "LIBRARIES;protobuf::libprotobuf"
    "LITE_LIBRARY;protobuf::libprotobuf-lite" "LITE_LIBRARIES;protobuf::libprotobuf-lite"
    "PROTOC_LIBRARY;protobuf::libprotoc" "PROTOC_LIBRARIES;protobuf::libprotoc")
  list(POP_FRONT _kitpin_pair _kitpin_name)
  set(Protobuf_${_kitpin_name} "${_kitpin_pair}")
  set(PROTOBUF_${_kitpin_name} "${_kitpin_pair}")
endforeach()
