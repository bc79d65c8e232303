# The kit's clang for C, C++ and HIP, all in one driver style.
#
# Reads: KITPIN_TOOL_CLANG, KITPIN_TOOL_CLANG_CXX, KITPIN_TOOL_CLANG_CL, KITPIN_DRIVER, KITPIN_HOST_COMPILER,
#        KITPIN_CLANG_FLAGS
# Sets:  CMAKE_<LANG>_COMPILER, CMAKE_CXX_SCAN_FOR_MODULES; _KITPIN_LANGUAGES, the languages that the kit's clang compiles

function(_kitpin_use_compiler language path)
  set(name CMAKE_${language}_COMPILER)
  if(NOT path)
    _kitpin_stop("the kit has no ${language} compiler in the `${KITPIN_DRIVER}` style; choose the other `driver`.")
  endif()
  if(NOT "$CACHE{${name}}" STREQUAL "" AND NOT "$CACHE{${name}}" STREQUAL path)
    set(given "$CACHE{${name}}")
    set(found found-NOTFOUND)
    find_program(found NAMES "${given}" NO_CACHE NO_DEFAULT_PATH PATHS ${KITPIN_PATH} ENV PATH)
    file(REAL_PATH "${path}" real_own)
    if(found)
      file(REAL_PATH "${found}" found)
    endif()
    if(NOT found STREQUAL real_own)
      set(remedy "")
      if(NOT language STREQUAL "HIP")
        set(remedy ", or set `host-compiler = \"system\"` in kitpin.toml to choose the C and C++ compilers yourself")
      endif()
      _kitpin_stop("${name} is ${given}, but the kit's compiler is ${path}. Leave it out and configure with "
        "`--fresh`${remedy}.")
    endif()
  endif()
  set(${name} "${path}" CACHE FILEPATH "${language} compiler, from kitpin" FORCE)
  set(${name} "${path}" PARENT_SCOPE)
endfunction()

set(_KITPIN_LANGUAGES "")
if(KITPIN_HOST_COMPILER STREQUAL "kit")
  list(APPEND _KITPIN_LANGUAGES C CXX)
endif()
if(DEFINED KITPIN_ROCM_EXTERNAL)
  list(APPEND _KITPIN_LANGUAGES HIP)
endif()
foreach(_kitpin_language IN LISTS _KITPIN_LANGUAGES)
  if(KITPIN_DRIVER STREQUAL "cl")
    _kitpin_use_compiler(${_kitpin_language} "${KITPIN_TOOL_CLANG_CL}")
  elseif(_kitpin_language STREQUAL "C")
    _kitpin_use_compiler(C "${KITPIN_TOOL_CLANG}")
  else()
    _kitpin_use_compiler(${_kitpin_language} "${KITPIN_TOOL_CLANG_CXX}")
  endif()
endforeach()

if(_KITPIN_FIRST_TIME AND _KITPIN_LANGUAGES AND CMAKE_GENERATOR MATCHES "^(Visual Studio|Xcode)")
  _kitpin_stop("the ${CMAKE_GENERATOR} generator would ignore the kit's compiler. Configure with `--fresh -G Ninja`; "
    "`kitpin install ninja${KITPIN_KIT_FLAG}` adds Ninja.")
endif()

# CMake scans every C++20 source for modules, even if it has found no scanner, and not every clang comes with one.
if(CXX IN_LIST _KITPIN_LANGUAGES AND NOT DEFINED CMAKE_CXX_SCAN_FOR_MODULES AND NOT CMAKE_CXX_COMPILER_CLANG_SCAN_DEPS)
  block(PROPAGATE CMAKE_CXX_SCAN_FOR_MODULES)
    cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH beside)
    file(GLOB names RELATIVE "${beside}/../lib/clang" "${beside}/../lib/clang/*")
    list(TRANSFORM names PREPEND clang-scan-deps-)
    set(scanner scanner-NOTFOUND)
    find_program(scanner NAMES ${names} clang-scan-deps HINTS "${beside}"
      NO_CACHE NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH NO_CMAKE_FIND_ROOT_PATH)
    if(NOT scanner)
      set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
    endif()
  endblock()
endif()

_kitpin_compile_options("$<OR:$<COMPILE_LANG_AND_ID:CXX,Clang>,$<COMPILE_LANGUAGE:HIP>>" ${KITPIN_CLANG_FLAGS})
