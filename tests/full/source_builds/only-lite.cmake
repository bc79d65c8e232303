# Makes protobuf's own project quick to compile: `libprotobuf` holds only the objects of the lite runtime.
#
# The test names this file in CMAKE_PROJECT_protobuf_INCLUDE.

function(compile_only_lite)
  set_property(TARGET libprotobuf PROPERTY SOURCES $<TARGET_OBJECTS:libprotobuf-lite>)
  set_property(TARGET libprotobuf PROPERTY LINKER_LANGUAGE CXX)
  # The standard library's headers take most of each file's time.
  target_precompile_headers(libprotobuf-lite PRIVATE
    <algorithm> <atomic> <functional> <iostream> <map> <memory> <mutex> <set> <sstream> <string>
    <unordered_map> <unordered_set> <vector>)
endfunction()

cmake_language(DEFER CALL compile_only_lite)
