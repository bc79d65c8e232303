# Sets up LLVM's tools with Microsoft's headers and libraries, on any host.
#
# Reads: KITPIN_TARGET, KITPIN_DRIVER, KITPIN_WINSDK_DIR, KITPIN_WINSDK_VERSION, KITPIN_WINDOWS_INCLUDE_DIRS,
#        KITPIN_WINDOWS_LIBRARY_DIRS, KITPIN_TOOL_*; KITPIN_COMPILE_FLAGS, KITPIN_LINK_FLAGS, KITPIN_MSVC_VERSION_FLAGS and
#        KITPIN_ANY_CASE_FLAGS
# Sets:  CMAKE_<LANG>_COMPILER_TARGET, CMAKE_LINKER, CMAKE_AR, CMAKE_RC_COMPILER, CMAKE_MT, and options for every target

# This is the target's processor, as Microsoft's folders name it.
set(_KITPIN_WINDOWS_ARCH x64)
if(KITPIN_TARGET MATCHES "^aarch64")
  set(_KITPIN_WINDOWS_ARCH arm64)
endif()
include("${_KITPIN_MODULES}/dlls.cmake")

# vcpkg's file copies DLLs with a PowerShell script, and stops the configure if it finds no PowerShell.
if(VCPKG_APPLOCAL_DEPS AND NOT KITPIN_HOST MATCHES "windows")
  set(_kitpin_name _kitpin_name-NOTFOUND)
  find_program(_kitpin_name NAMES pwsh powershell NO_CACHE)
  if(NOT _kitpin_name)
    set(VCPKG_APPLOCAL_DEPS OFF)
  endif()
endif()

# On Windows, a compiler that CMake picks knows its own headers.
if(NOT _KITPIN_LANGUAGES AND KITPIN_HOST MATCHES "windows")
  return()
endif()

# Takes the kit's tool, else one beside the compiler, else Microsoft's.
function(_kitpin_use_tool variable role)
  set(found "${KITPIN_TOOL_${role}}")
  if(NOT found)
    set(found found-NOTFOUND)
    cmake_path(GET KITPIN_TOOL_CLANG PARENT_PATH beside)
    find_program(found NAMES ${ARGN} NO_CACHE NO_DEFAULT_PATH
      PATHS "${beside}" "${KITPIN_WINSDK_DIR}/bin/${KITPIN_WINSDK_VERSION}/x64")
  endif()
  if(found)
    set(${variable} "${found}" CACHE FILEPATH "From kitpin" FORCE)
  endif()
endfunction()

function(_kitpin_add_initial_flags variable flags)
  string(FIND "${${variable}}" "${flags}" at)
  if(at EQUAL -1)
    set(${variable} "${${variable}} ${flags}" PARENT_SCOPE)
  endif()
endfunction()

foreach(_kitpin_language IN ITEMS C CXX HIP ASM)
  set(CMAKE_${_kitpin_language}_COMPILER_TARGET "${KITPIN_TARGET}")
endforeach()
_kitpin_add_initial_flags(CMAKE_HIP_FLAGS_INIT "--target=${KITPIN_TARGET}")

_kitpin_use_tool(CMAKE_RC_COMPILER LLVM_RC llvm-rc rc)
if(NOT CMAKE_RC_COMPILER AND KITPIN_MSVC_PREFIX AND _KITPIN_FIRST_TIME AND NOT _KITPIN_IN_TRY_COMPILE)
  message(STATUS "kitpin: the kit has no resource compiler: run `kitpin lock --update msvc${KITPIN_KIT_FLAG}` if the lock "
    "is an old one, or `kitpin install clang-cl${KITPIN_KIT_FLAG}`")
endif()
_kitpin_use_tool(CMAKE_MT LLVM_MT llvm-mt mt)
if(KITPIN_DRIVER STREQUAL "cl")
  _kitpin_use_tool(CMAKE_LINKER LLD_LINK lld-link)
  _kitpin_use_tool(CMAKE_AR LLVM_LIB llvm-lib)
  set(_kitpin_to_linker "")
  # CMake gives these to C++ only.
  _kitpin_add_initial_flags(CMAKE_HIP_FLAGS_INIT /EHsc)
  set(CMAKE_HIP_STANDARD_LIBRARIES_INIT "kernel32.lib user32.lib gdi32.lib shell32.lib ole32.lib oleaut32.lib uuid.lib advapi32.lib")
else()
  set(_kitpin_to_linker -Xlinker)
endif()

# On Windows, a developer prompt has Microsoft's assembler. LLVM's takes x86 unless it is told.
if(NOT KITPIN_HOST MATCHES "windows" AND KITPIN_TARGET MATCHES "^x86_64" AND NOT DEFINED ENV{ASM_MASM})
  if(NOT CMAKE_ASM_MASM_COMPILER)
    _kitpin_use_tool(CMAKE_ASM_MASM_COMPILER LLVM_ML llvm-ml)
  endif()
  if(CMAKE_ASM_MASM_COMPILER MATCHES "llvm-ml[^/]*$")
    _kitpin_add_initial_flags(CMAKE_ASM_MASM_FLAGS_INIT -m64)
  endif()
endif()

foreach(_kitpin_language IN ITEMS C CXX HIP)
  _kitpin_add_initial_flags(CMAKE_${_kitpin_language}_FLAGS_INIT "${KITPIN_MSVC_VERSION_FLAGS}")
endforeach()
_kitpin_append(CMAKE_SYSTEM_INCLUDE_PATH ${KITPIN_WINDOWS_INCLUDE_DIRS})
_kitpin_append(CMAKE_SYSTEM_LIBRARY_PATH ${KITPIN_WINDOWS_LIBRARY_DIRS})

# CMake passes no target's options to the resource compiler. It runs clang's preprocessor for LLVM's.
if(KITPIN_ANY_CASE_FLAGS AND CMAKE_RC_COMPILER MATCHES "llvm-rc")
  list(JOIN KITPIN_ANY_CASE_FLAGS "\" \"" _kitpin_flags)
  _kitpin_add_initial_flags(CMAKE_RC_FLAGS_INIT "\"${_kitpin_flags}\"")
endif()
# As standard include folders they reach the resource compiler whenever it is enabled.
_kitpin_append(CMAKE_RC_STANDARD_INCLUDE_DIRECTORIES ${KITPIN_WINDOWS_INCLUDE_DIRS})

# An llvm-mt that was built without libxml2 fails on every manifest, and with it every link.
if(CMAKE_MT MATCHES "llvm-mt" AND NOT DEFINED KITPIN_MT_WORKS)
  set(_kitpin_name "${CMAKE_BINARY_DIR}/CMakeFiles/kitpin-probe.manifest")
  file(WRITE "${_kitpin_name}" [[<assembly xmlns="urn:schemas-microsoft-com:asm.v1" manifestVersion="1.0"/>]])
  execute_process(COMMAND "${CMAKE_MT}" /manifest "${_kitpin_name}" "/out:${_kitpin_name}.out"
    RESULT_VARIABLE _kitpin_result OUTPUT_QUIET ERROR_QUIET)
  string(COMPARE EQUAL "${_kitpin_result}" 0 _kitpin_result)
  set(KITPIN_MT_WORKS ${_kitpin_result} CACHE INTERNAL "")
  if(NOT KITPIN_MT_WORKS)
    message(STATUS "kitpin: ${CMAKE_MT} cannot merge manifests, so programs are linked without one")
  endif()
endif()
_kitpin_append(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES KITPIN_MT_WORKS)
if(NOT CMAKE_MT OR (DEFINED KITPIN_MT_WORKS AND NOT KITPIN_MT_WORKS))
  _kitpin_link_options(1 ${_kitpin_to_linker} /MANIFEST:NO)
endif()

_kitpin_compile_options("$<COMPILE_LANGUAGE:C,CXX,HIP>" ${KITPIN_COMPILE_FLAGS})
_kitpin_link_options(1 ${KITPIN_LINK_FLAGS})
