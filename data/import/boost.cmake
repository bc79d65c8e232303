# Builds Boost with its own build system, b2. These `options` choose what is built:
#
#   BOOST_WITH_<NAME>, BOOST_WITHOUT_<NAME>  Only these libraries, or all but these.
#   BOOST_LAYOUT                             How the files are named. The default is `system`.
#   BOOST_BUILD_FLAGS                        A list of more arguments for b2.
#   BUILD_SHARED_LIBS, CMAKE_C_FLAGS, CMAKE_CXX_FLAGS
cmake_minimum_required(VERSION 3.16)
project(boost C CXX)

if(WIN32)
  message(FATAL_ERROR "This file cannot build Boost for Windows. Pin one of Boost's `-cmake` archives, which need no `cmakelists`.")
endif()

# In a source build, `c++` is the kit's compiler, and it finds the headers and libraries of all that Boost needs.
set(toolset gcc)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  set(toolset clang)
endif()
set(configuration "${CMAKE_BINARY_DIR}/compiler.jam")
file(WRITE "${configuration}" "using ${toolset} : : c++ : <archiver>ar <ranlib>ranlib ;\n")

set(arguments "toolset=${toolset}" threading=multi pch=off cflags=-fPIC)
if(CMAKE_BUILD_TYPE STREQUAL "Debug")
  list(APPEND arguments variant=debug)
else()
  list(APPEND arguments variant=release)
endif()
if(BUILD_SHARED_LIBS)
  list(APPEND arguments link=shared)
else()
  list(APPEND arguments link=static)
endif()
string(STRIP "${CMAKE_C_FLAGS}" c_flags)
if(c_flags)
  list(APPEND arguments "cflags=${c_flags}")
endif()
string(STRIP "${CMAKE_CXX_FLAGS}" cxx_flags)
if(cxx_flags)
  list(APPEND arguments "cxxflags=${cxx_flags}")
endif()

get_directory_property(variables VARIABLES)
list(REMOVE_DUPLICATES variables)
foreach(variable IN LISTS variables)
  if(variable MATCHES "^BOOST_(WITH|WITHOUT)_(.+)$")
    string(TOLOWER "--${CMAKE_MATCH_1}-${CMAKE_MATCH_2}" choice)
    if(${variable})
      list(APPEND arguments "${choice}")
    endif()
  endif()
endforeach()
if(NOT BOOST_LAYOUT)
  set(BOOST_LAYOUT system)
endif()

cmake_host_system_information(RESULT jobs QUERY NUMBER_OF_LOGICAL_CORES)
set(b2_folder "${CMAKE_CURRENT_SOURCE_DIR}/tools/build")
set(built "${CMAKE_BINARY_DIR}/built")
add_custom_target(boost ALL
  COMMAND "${CMAKE_COMMAND}" -E chdir "${b2_folder}" sh bootstrap.sh
  COMMAND "${b2_folder}/b2" install -q "-j${jobs}" --ignore-site-config --disable-icu "--user-config=${configuration}"
    "--build-dir=${CMAKE_BINARY_DIR}/objects" "--prefix=${built}" "--layout=${BOOST_LAYOUT}" ${arguments} ${BOOST_BUILD_FLAGS}
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  VERBATIM)

# b2 knows nothing of DESTDIR, so CMake installs its files. Boost's CMake packages name the folder that b2 was given.
string(CONFIGURE [[
  file(GLOB_RECURSE package_files "@built@/lib/cmake/*.cmake")
  foreach(package_file IN LISTS package_files)
    file(READ "${package_file}" text)
    string(REPLACE "@built@" "${CMAKE_INSTALL_PREFIX}" text "${text}")
    file(WRITE "${package_file}" "${text}")
  endforeach()
]] correct_paths @ONLY)
install(CODE "${correct_paths}")
install(DIRECTORY "${built}/" DESTINATION . USE_SOURCE_PERMISSIONS MESSAGE_NEVER)
