# Makes a project quick to build: it configures and installs as usual, but each C++ object is empty.
#
# The test names this file in CMAKE_PROJECT_absl_INCLUDE.

set(CMAKE_CXX_COMPILE_OBJECT "<CMAKE_CXX_COMPILER> -c -x c++ /dev/null -o <OBJECT>")
