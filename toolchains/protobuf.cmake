# Sends every find_package(Protobuf), in module or config mode, to the kit's protobuf.
#
# Reads: KITPIN_PROTOBUF_PREFIX, KITPIN_TOOL_PROTOC
#
# CMake looks in its folder of redirects before any Find module or search path, so this holds even in a project that
# replaces CMAKE_MODULE_PATH or CMAKE_PREFIX_PATH.

# A package may have protoc alone.
if(_KITPIN_FIRST_TIME AND CMAKE_FIND_PACKAGE_REDIRECTS_DIR AND IS_DIRECTORY "${KITPIN_PROTOBUF_PREFIX}/lib")
  foreach(_kitpin_name IN ITEMS protobuf-config.cmake protobuf-config-version.cmake)
    file(WRITE "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${_kitpin_name}" "include(\"\${_KITPIN_MODULES}/${_kitpin_name}\")\n")
  endforeach()
endif()
set(Protobuf_PROTOC_EXECUTABLE "${KITPIN_TOOL_PROTOC}" CACHE FILEPATH "protoc, from kitpin" FORCE)
