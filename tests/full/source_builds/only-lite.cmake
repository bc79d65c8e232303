# Makes protobuf's own project quick to compile: `libprotobuf` holds only the objects of the lite runtime.
#
# The test names this file in CMAKE_PROJECT_protobuf_INCLUDE.

function(compile_only_lite)
  set_property(TARGET libprotobuf PROPERTY SOURCES $<TARGET_OBJECTS:libprotobuf-lite>)
  set_property(TARGET libprotobuf PROPERTY LINKER_LANGUAGE CXX)
  # These headers take most of each file's time.
  target_precompile_headers(libprotobuf-lite PRIVATE
    <iostream> <mutex> <set> <sstream> <unordered_map> <unordered_set>
    <google/protobuf/map.h> <google/protobuf/parse_context.h> <google/protobuf/repeated_field.h>)
endfunction()

cmake_language(DEFER CALL compile_only_lite)
